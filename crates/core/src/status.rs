//! Whether a link can be followed, as `SHORTEN.INFO` names it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Active,
    Pending,
    Exhausted,
    Disabled,
    Deleted,
}

impl Status {
    pub const ALL: [Self; 5] =
        [Self::Active, Self::Pending, Self::Exhausted, Self::Disabled, Self::Deleted];

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Pending => "pending",
            Self::Exhausted => "exhausted",
            Self::Disabled => "disabled",
            Self::Deleted => "deleted",
        }
    }
}
