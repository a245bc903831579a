//! Whether a row's link was open.

use crate::import::cells::{Cells, Reason, yes_or_no};
use crate::import::columns::Field;

#[derive(Clone, PartialEq)]
pub enum RowState {
    Open,
    Disabled,
    /// Disabled, because what restricted the link has no equal here.
    Locked(Reason),
    Retired,
}

impl RowState {
    pub fn read(cells: &Cells) -> Result<Self, Reason> {
        let status = cells.parse(Field::Status, |status| {
            match status.to_lowercase().as_str() {
                // An archived or hidden link still redirects.
                "active" | "enabled" | "archived" | "hidden" => Ok(Self::Open),
                // The rules make it so.
                "pending" | "ended" | "exhausted" => Ok(Self::Open),
                "disabled" | "inactive" | "deactivated" | "paused" | "expired" => {
                    Ok(Self::Disabled)
                }
                "banned" | "blocked" => Ok(Self::Locked("banned".into())),
                "deleted" | "retired" => Ok(Self::Retired),
                _ => Err("is none of active, disabled, banned and deleted"),
            }
        })?;
        let is_enabled = cells.parse(Field::Enabled, yes_or_no)?.unwrap_or(true);
        Ok(match (status.unwrap_or(Self::Open), cells.lock()) {
            (Self::Retired, _) => Self::Retired,
            (_, Some(reason)) => Self::Locked(reason),
            (Self::Open, _) if cells.is_set(Field::Disabled) || !is_enabled => Self::Disabled,
            (state, _) => state,
        })
    }

    /// Closes it for `reason`, unless it is closed already.
    pub fn or_locked(self, reason: Option<Reason>) -> Self {
        match (self, reason) {
            (Self::Open, Some(reason)) => Self::Locked(reason),
            (state, _) => state,
        }
    }
}
