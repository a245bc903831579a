//! `shorten-cli edit`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use shorten_core::link::Rule;

use super::bulk::BulkArgs;
use crate::connection::Connector;
use crate::links::bulk::BulkChange;
use crate::links::link::keyword_of;
use crate::links::listed::ListedLink;
use crate::links::time;
use crate::text::terminal::report;

#[derive(clap::Args)]
#[command(mut_arg("url", |filter| filter.long("old-url")))]
pub struct Args {
    #[command(flatten, next_help_heading = "What to change")]
    changes: Changes,

    #[command(flatten)]
    bulk: BulkArgs,
}

#[derive(clap::Args)]
#[group(required = true)]
struct Changes {
    /// The new destination
    #[arg(long = "url", value_name = "URL")]
    new_url: Option<String>,

    /// Stop the links until they are enabled
    #[arg(long)]
    disable: bool,

    /// Undo --disable
    #[arg(long, conflicts_with = "disable")]
    enable: bool,

    /// When they start: now, Unix seconds, or like 2030-01-31T18:00Z
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    notbefore: Option<u64>,

    /// When they end. Their codes and statistics stay
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    notafter: Option<u64>,

    /// When Redis removes them, with their statistics
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    expires: Option<u64>,

    /// How many visits each allows
    #[arg(long, value_name = "N")]
    maxvisits: Option<u64>,

    /// Where they lead once they have ended or are used up
    #[arg(long, value_name = "URL")]
    fallback: Option<String>,

    /// The new title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// Remove a rule (repeatable)
    #[arg(long, value_name = "RULE", value_parser = rule_parser())]
    clear: Vec<Rule>,
}

/// Returns how many links were refused.
pub async fn run(Args { changes, bulk }: Args, connector: &Connector) -> Result<u64> {
    let is_repointing = changes.new_url.is_some();
    let mut options = changes.options();
    options.extend(bulk.force.then(|| "FORCE".into()));
    // The filters also find a fallback or a target, but --url replaces the link's own URL.
    let is_wanted = |link: &ListedLink| {
        let is_wanted = !is_repointing || bulk.filter.admits_url(&link.text("url"));
        if !is_wanted {
            report(format_args!(
                "{} is left out: only its fallback or a target matches",
                link.name()
            ));
        }
        is_wanted
    };
    bulk.run(connector, &BulkChange::edit(options), ("change", "Changed"), is_wanted).await
}

impl Changes {
    fn options(self) -> Vec<String> {
        let number = |number: Option<u64>| number.map(|number| number.to_string());
        let rules = [
            (Rule::NotBefore, number(self.notbefore)),
            (Rule::NotAfter, number(self.notafter)),
            (Rule::Expiry, number(self.expires)),
            (Rule::MaxVisits, number(self.maxvisits)),
            (Rule::Fallback, self.fallback),
            (Rule::Title, self.title),
        ];
        let set = rules.map(|(rule, value)| (keyword_of(rule).token(), value));
        let cleared = self.clear.iter().map(|&it| ("CLEAR", Some(keyword_of(it).token().into())));
        let pairs = [("URL", self.new_url)].into_iter().chain(set).chain(cleared);
        let pairs = pairs.filter_map(|(keyword, value)| Some([keyword.into(), value?]));
        let states = [self.disable.then_some("DISABLE"), self.enable.then_some("ENABLE")];
        pairs.flatten().chain(states.into_iter().flatten().map(String::from)).collect()
    }
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name())).try_map(|name| {
        Rule::ALL.iter().copied().find(|rule| rule.name() == name).ok_or("there is no such rule")
    })
}
