//! What a caller may do in a namespace. Only administrators may read an ACL, so each command is
//! tried with arguments that can change nothing.

use redis::Value;

use super::service::LinkService;
use crate::links::bulk::NO_CODE;
use crate::links::namespace;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Rights {
    pub read: bool,
    pub create: bool,
    pub alias: bool,
    pub edit: bool,
    pub delete: bool,
}

impl Rights {
    pub const ALL: Self = Self { read: true, create: true, alias: true, edit: true, delete: true };

    pub fn any(self) -> bool {
        self != Self::default()
    }

    pub fn makes_links(self) -> bool {
        self.create || self.alias
    }
}

impl LinkService {
    /// `None` if Redis does not answer.
    pub async fn rights(&self) -> Option<Rights> {
        Some(Rights {
            read: self.may_run("SHORTEN.INFO", &[]).await?,
            create: self.may_run("SHORTEN.CREATE", &[""]).await?,
            alias: self.may_run("SHORTEN.ALIAS", &[""]).await?,
            edit: self.may_run("SHORTEN.EDIT", &[]).await?,
            delete: self.may_run("SHORTEN.DEL", &[]).await?,
        })
    }

    async fn may_run(&self, name: &str, arguments: &[&str]) -> Option<bool> {
        let mut probe = redis::cmd(name);
        probe.arg(NO_CODE).arg(arguments).arg(namespace::option(&self.namespace));
        match self.caller.query::<Value>(&probe).await.err().as_ref().map(|it| &*it.error) {
            Some("UNAVAILABLE" | "NOAUTH") => None,
            Some("NOPERM" | "READONLY") => Some(false),
            _ => Some(true),
        }
    }
}
