//! Foretells the server's replies to an import, using read-only commands alone.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;
use shorten_core::arguments::{Options, list};
use shorten_core::link::{ALIAS_GRAMMAR, Rules};

use super::entry::{Answer, Link, words};
use crate::connection::{Redis, RedisFailure, Reply};
use crate::links::link;
use crate::links::namespace::command;
use shorten_core::link::Status;

pub struct DryRun {
    reserved: Vec<String>,
    hasher: RandomState,
    /// Hashes of each code of the file and of where it leads: the only memory that grows.
    claimed: RefCell<HashMap<u64, u64>>,
}

impl DryRun {
    pub async fn new(redis: &Redis) -> Reply<Self> {
        let reserved = redis.setting("reserved", "").await?.unwrap_or_default();
        Ok(Self {
            reserved: list::items(&reserved).map(str::to_owned).collect(),
            hasher: RandomState::new(),
            claimed: RefCell::default(),
        })
    }

    pub async fn predict(&self, redis: &Redis, links: Vec<&Link>) -> Reply<Vec<Answer>> {
        // LOOKUP holds a URL to the same rules as a write.
        let lookups =
            links.iter().map(|link| command("SHORTEN.LOOKUP", &link.url, &link.namespace));
        let url_checks = redis.batch::<Option<String>>(lookups.collect()).await?;
        let infos = links.iter().filter_map(|link| link.question());
        let mut holders = redis.batch(infos.collect()).await?.into_iter();

        let predict = |(link, url_check): (&&Link, Reply<Option<String>>)| {
            let Some(code) = &link.code else {
                return (url_check.map(Option::unwrap_or_default), None);
            };
            let holder: Reply<Option<link::Link>> = holders.next().unwrap_or(Ok(None));
            let url_check = if link.is_retired { Ok(None) } else { url_check };
            match url_check.and(holder) {
                Ok(holder) => {
                    (self.check_alias(link, code, holder.as_ref()).map(|()| code.clone()), holder)
                }
                Err(failure) => (Err(failure), None),
            }
        };
        Ok(links.iter().zip(url_checks).map(predict).collect())
    }

    fn check_alias(&self, link: &Link, code: &String, holder: Option<&link::Link>) -> Reply<()> {
        if self.reserved.contains(code) {
            return Err(refusal("BADCODE", "the code is in shorten.reserved"));
        }
        let options: Vec<&[u8]> = words(&link.command).skip(3).collect();
        let now_ms = Timestamp::now().as_millisecond().unsigned_abs();
        Options::parse(ALIAS_GRAMMAR, &options)
            .and_then(|options| Rules::parse(&options, now_ms))
            .map_err(|error| refusal(error.word, &error.message))?;

        let destination = |url: &[u8], is_retired: bool| self.hasher.hash_one((url, is_retired));
        let wanted = destination(link.url.as_bytes(), link.is_retired);
        let (held, by) = match holder {
            Some(holder) => {
                (destination(&holder.url, holder.status == Status::Deleted), "on the server")
            }
            None => {
                let name = self.hasher.hash_one((&link.namespace, code));
                (*self.claimed.borrow_mut().entry(name).or_insert(wanted), "in an earlier row")
            }
        };
        match held == wanted {
            true => Ok(()),
            false => Err(refusal("TAKEN", &format!("the code leads elsewhere or is retired {by}"))),
        }
    }
}

fn refusal(word: &str, detail: &str) -> RedisFailure {
    RedisFailure::Refused { word: word.into(), detail: detail.into() }
}
