//! `shorten-cli namespaces add`: all that the policy says of one tenant, in one change.

use anyhow::{Result, anyhow, bail, ensure};
use redis::{InfoDict, cmd};
use shorten_core::arguments::MAX_NUMBER;
use shorten_core::host::policy::{ListName, Policy};
use shorten_core::link::Measure;
use shorten_core::url::BaseUrls;

use crate::connection::Connector;
use crate::links::namespace;
use crate::links::pages::PagedScan;
use crate::links::policy::ServerList;
use crate::manage::policy::{Server, Servers, can_hold_keys};
use crate::text::output::Output;
use crate::text::terminal::{counted, report};

/// All that works on links but SHORTEN.RESTORE, and what clients send when they connect. INFO would show the other
/// tenants' names and caps.
const COMMANDS: &str = "+@connection -@dangerous +multi +exec +discard +shorten +expand \
    +shorten.lookup +shorten.find +shorten.create +shorten.alias +shorten.visit +shorten.info +shorten.stats \
    +shorten.edit +shorten.del +shorten.scan +shorten.list +shorten.totals +shorten.sumstats +shorten.tags \
    +shorten.namespaces +shorten.lease +shorten.redirect +shorten.redirect_ro";
const CLUSTER_COMMANDS: &str = " +cluster|info +cluster|slots +cluster|shards +cluster|nodes";

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = namespace::parse)]
    name: String,

    /// What stands before the code in its short URLs
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,

    /// The most links that it may have, on all primaries together
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(..=MAX_NUMBER))]
    max_links: Option<u64>,

    /// The most bytes that its links may take, such as 100mb, on all primaries together
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_bytes: Option<u64>,

    /// The only hosts that its links may lead to
    #[arg(long, alias = "allow-host", value_name = "HOST,…", value_delimiter = ',')]
    allow_hosts: Vec<String>,

    /// Hosts that its links may not lead to
    #[arg(long, alias = "deny-host", value_name = "HOST,…", value_delimiter = ',')]
    deny_hosts: Vec<String>,
}

/// Returns how many servers were missed.
pub async fn run(args: Args, connector: &Connector) -> Result<u64> {
    let mut servers = Servers::read(connector).await?;
    // A cap cannot be divided among primaries that are not known.
    if let missed @ 1.. = servers.outcomes.report_missed() {
        report("Nothing was changed.");
        return Ok(missed);
    }
    if servers.must_sync_first() {
        return Ok(1);
    }
    if !servers.primaries_agree() {
        report("The primaries' policies differ, so nothing was changed; run config sync first.");
        return Ok(1);
    }
    let mut shares = 0;
    for server in &mut servers.primaries {
        shares += u64::from(can_hold_keys(&mut server.node).await?);
    }
    let latest = servers.primaries.iter_mut().max_by_key(|server| server.policy.version);
    let Some(server) = latest else { bail!("no primary was found from {connector}") };
    args.check_is_distinct(server).await?;
    if args.base_url.is_some() {
        check_default_stays_reachable(server, connector).await?;
    }
    let policy = args.add_to(&server.policy, shares.max(1))?;
    let rule = acl_rule(server, &args.name).await?;

    if let missed @ 1.. = servers.restore(&policy).await?.report_missed() {
        report("Run shorten-cli config sync, and then this again.");
        return Ok(missed);
    }
    report(format_args!("The namespace {} is ready.", args.name));
    for (cap, unit) in [(args.max_links, "link"), (args.max_bytes, "byte")] {
        if let Some(cap) = cap.filter(|_| shares > 1) {
            let share = counted(cap.div_ceil(shares), unit);
            report(format_args!("Each of the {shares} primaries allows it {share}."));
        }
    }
    report("Give its user this ACL rule, on every primary and replica:");
    let mut output = Output::open(None)?;
    output.write(format!("{rule}\n").as_bytes())?;
    output.finish().map(|()| 0)
}

impl Args {
    fn add_to(&self, policy: &Policy, shares: u64) -> Result<Policy> {
        let [links, bytes] = [self.max_links, self.max_bytes]
            .map(|cap| cap.map(|cap| cap.div_ceil(shares).to_string()));
        let mut policy = policy.clone();
        for (list, values) in [
            (ListName::BaseUrl, self.base_url.as_slice()),
            (ListName::MaxLinks, links.as_slice()),
            (ListName::MaxBytes, bytes.as_slice()),
            (ListName::NsAllowHosts, &self.allow_hosts),
            (ListName::NsDenyHosts, &self.deny_hosts),
        ] {
            // A space in a value must not start an entry for another namespace.
            let words = values.iter().flat_map(|value| value.split_whitespace());
            let entries = Vec::from_iter(words.map(|word| format!("{}={word}", self.name)));
            ensure!(
                entries.is_empty() == values.is_empty(),
                "a value for {} is empty",
                list.as_str()
            );
            policy =
                policy.add(list, &entries.join(" ")).map_err(|error| anyhow!(error.message))?;
        }
        Ok(policy)
    }

    /// Refuses what is likely a slip: another tenant's base URL, or its name in other letters.
    async fn check_is_distinct(&self, server: &mut Server) -> Result<()> {
        for &list in ListName::ALL {
            let found: ServerList = server.node.redis.query(&ServerList::request(list)).await?;
            let in_force = found.in_force(list);
            for entry in list.split(&in_force) {
                let Some(other) = list.namespace_of(entry).filter(|&it| it != self.name) else {
                    continue;
                };
                ensure!(
                    !other.eq_ignore_ascii_case(&self.name),
                    "{} has the namespace {other}, whose name differs only in case",
                    list.as_str()
                );
                if let (ListName::BaseUrl, Some(url)) = (list, &self.base_url) {
                    let both = BaseUrls::parse(&format!("{entry} {}={url}", self.name));
                    ensure!(
                        !both.is_ok_and(|both| both.has_shared_address()),
                        "that base URL is another namespace's: {entry}"
                    );
                }
            }
        }
        Ok(())
    }
}

fn parse_size(text: &str) -> Result<u64, String> {
    Measure::Bytes.parse_cap(text).map_err(|error| error.message)
}

/// Once a tenant has a base URL, a click on a site without one finds no link.
async fn check_default_stays_reachable(server: &mut Server, connector: &Connector) -> Result<()> {
    let bases: ServerList =
        server.node.redis.query(&ServerList::request(ListName::BaseUrl)).await?;
    if !bases.in_force(ListName::BaseUrl).trim().is_empty() {
        return Ok(());
    }
    let mut pages = PagedScan::of_links(&connector.connect().await?, &[]).await?;
    while let Some(codes) = pages.next::<Vec<u8>>().await? {
        ensure!(
            codes.is_empty(),
            "the default namespace has links and no base URL, so they would stop opening; \
             first run shorten-cli config add base-url URL, with the address that they are served at"
        );
    }
    Ok(())
}

async fn acl_rule(server: &mut Server, name: &str) -> Result<String> {
    let info: InfoDict = server.node.redis.query(cmd("INFO").arg("shorten")).await?;
    let prefix: String = info.get("shorten_prefix").unwrap_or_default();
    let escape = |c| if "*?[]\\".contains(c) { format!("\\{c}") } else { String::from(c) };
    let prefix = String::from_iter(prefix.chars().map(escape));
    let more = if server.node.hello.is_cluster { CLUSTER_COMMANDS } else { "" };
    Ok(format!("~{prefix}{name}:* {COMMANDS}{more}"))
}
