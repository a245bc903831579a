//! Foretells the server's replies to an import, using read-only commands alone.

use jiff::Timestamp;
use redis::Value;
use shorten_core::arguments::list;
use shorten_core::key::{id, slot};
use shorten_core::link::Rule;

use super::claims::{Claims, refusal};
use crate::connection::{QueryResult, Redis, RedisFailure};
use crate::import::entry::{AliasOptions, HostCheck, ImportLink, LinkResult};
use crate::links::link;
use crate::links::namespace::command;
use crate::text::terminal::quoted;

pub struct DryRun {
    reserved: Vec<String>,
    claims: Claims,
}

impl DryRun {
    pub async fn new(redis: &Redis) -> QueryResult<Self> {
        let reserved = redis.setting("reserved").await?.unwrap_or_default();
        Ok(Self {
            reserved: list::items(&reserved).map(str::to_owned).collect(),
            claims: Claims::default(),
        })
    }

    pub async fn predict(
        &self,
        redis: &Redis,
        links: Vec<&ImportLink>,
    ) -> QueryResult<Vec<LinkResult>> {
        let now_ms = Timestamp::now().as_millisecond().unsigned_abs();
        let wanted = Vec::from_iter(
            links.iter().map(|link| link.code.as_ref().map(|_| link.wanted(now_ms))),
        );
        let readable = || wanted.iter().map(|wanted| wanted.as_ref()?.as_ref().ok());
        let urls =
            Vec::from_iter(links.iter().zip(readable()).map(|(link, wanted)| urls(link, wanted)));
        // LOOKUP holds a URL to the same rules as a write.
        let lookups = links.iter().zip(&urls).flat_map(|(link, urls)| {
            urls.iter().map(|&(_, url)| command("SHORTEN.LOOKUP", url, &link.namespace))
        });
        let mut url_checks = redis.batch::<Value>(lookups.collect()).await?.into_iter();
        let infos = links.iter().filter_map(|link| link.request());
        let mut holders = redis.batch::<Option<link::LinkInfo>>(infos.collect()).await?.into_iter();
        let finds = Vec::from_iter(links.iter().zip(readable()).map(|(link, wanted)| {
            let id = wanted?.id.as_deref().filter(|id| id::check(id).is_ok())?;
            Some(command("SHORTEN.FIND", id, &link.namespace))
        }));
        let found =
            redis.batch::<Option<String>>(finds.iter().flatten().cloned().collect()).await?;
        let mut found = found.into_iter();
        let id_holders =
            Vec::from_iter(finds.iter().map(|find| find.as_ref().and_then(|_| found.next())));

        let mut answers = Vec::new();
        for (index, link) in links.iter().enumerate() {
            let checks =
                Vec::from_iter(urls[index].iter().zip(&mut url_checks).map(naming_its_rule));
            let is_waived = |check: &QueryResult<()>| {
                link.host_check == HostCheck::Waived
                    && check.as_ref().is_err_and(|it| it.is_one_of(&["DENIED"]))
            };
            let url_check: QueryResult<()> =
                checks.into_iter().filter(|it| !is_waived(it)).collect();
            let (Some(code), Some(wanted)) = (&link.code, &wanted[index]) else {
                answers.push((url_check.map(|()| String::new()), None));
                continue;
            };
            let holder = holders.next().unwrap_or(Ok(None));
            let checked = url_check.and(holder).and_then(|holder| {
                let wanted =
                    wanted.as_ref().map_err(|error| refusal(error.word, &error.message))?;
                let id_holder = id_holders[index].clone().transpose()?.flatten();
                self.check_alias(code, wanted, id_holder.as_deref())?;
                self.claims.claim(link, code, wanted, holder.as_ref()).map(|()| holder)
            });
            answers.push(match checked {
                Ok(holder) => (Ok(code.clone()), holder),
                Err(failure) => (Err(failure), None),
            });
        }
        Ok(answers)
    }

    fn check_alias(
        &self,
        code: &String,
        wanted: &AliasOptions,
        id_holder: Option<&str>,
    ) -> QueryResult<()> {
        if self.reserved.contains(code) {
            return Err(refusal("BADCODE", "the code is in shorten.reserved"));
        }
        let Some(id) = &wanted.id else { return Ok(()) };
        id::check(id).map_err(|error| refusal(error.word, &error.message))?;
        if slot::of(id) != slot::of(code.as_bytes()) {
            return Err(refusal("ERR", "the code is not in the slot of the id"));
        }
        match id_holder.filter(|holder| holder != code) {
            Some(holder) => Err(refusal(
                "TAKEN",
                &format!("the id belongs to another link, {}", quoted(holder)),
            )),
            None => Ok(()),
        }
    }
}

/// A URL, and the rule that has it unless it is the link's own.
type RuleUrl<'a> = (Option<Rule>, &'a [u8]);

/// The URLs that the server would check. Those of a retired code lead nowhere.
fn urls<'a>(link: &'a ImportLink, wanted: Option<&'a AliasOptions>) -> Vec<RuleUrl<'a>> {
    let rules = wanted.into_iter().flat_map(|wanted| wanted.rules.iter());
    let of_rules = rules.flat_map(|(rule, value)| {
        rule.urls_in(value).into_iter().map(move |url| (Some(rule), url))
    });
    [(None, link.url.as_bytes())].into_iter().chain(of_rules).filter(|_| !link.is_retired).collect()
}

fn naming_its_rule((&(rule, _), check): (&RuleUrl, QueryResult<Value>)) -> QueryResult<()> {
    match (rule, check) {
        (Some(rule), Err(RedisFailure::Refused { word, detail })) => {
            Err(refusal(&word, &format!("{}: {detail}", rule.keywords()[0].token())))
        }
        (_, check) => check.map(drop),
    }
}
