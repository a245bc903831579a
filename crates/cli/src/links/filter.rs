//! Which links a command is about.

use shorten_core::url::{HostSet, host_of};

use super::namespace;

#[derive(Default, clap::Args)]
pub struct Filter {
    /// The namespace [default: the default namespace]
    #[arg(long, value_name = "NAME", value_parser = namespace::parse)]
    pub ns: Option<String>,

    /// Every namespace that you may read
    #[arg(long, conflicts_with = "ns")]
    pub all_ns: bool,

    /// Only links with this tag. If it is repeated, they must have all the tags
    #[arg(long = "tag", value_name = "TAG", value_parser = not_blank)]
    pub tags: Vec<String>,

    /// Only links to this host or its subdomains, also as a fallback or a target
    #[arg(long, value_parser = not_blank)]
    pub host: Option<String>,

    /// Only links to exactly this URL, also as a fallback or a target
    #[arg(long, value_parser = not_blank)]
    pub url: Option<String>,

    /// Only links with this text in their code, title or URL, in any letter case. If it is repeated, they must have all the texts
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    pub search: Vec<String>,

    /// Only links that nobody has visited
    #[arg(long)]
    pub unvisited: bool,
}

impl Filter {
    /// All links of the namespace, or those with the tag.
    pub fn of(namespace: &str, tag: Option<&str>) -> Self {
        let tags = Vec::from_iter(tag.map(String::from));
        Self { ns: Some(namespace.into()), tags, ..Self::default() }
    }

    /// Empty for the default one.
    pub fn namespace(&self) -> &str {
        self.ns.as_deref().unwrap_or_default()
    }

    pub fn is_indexed(&self) -> bool {
        !self.all_ns && self.tags.len() <= 1 && self.host.is_none() && self.url.is_none()
    }

    /// Whether `host` and `url` hold for this one of a link's URLs.
    pub fn admits_url(&self, url: &str) -> bool {
        let covers = |hosts: HostSet| hosts.covers(&host_of(url.as_bytes()));
        self.url.as_ref().is_none_or(|wanted| wanted.trim() == url)
            && self.host.as_ref().is_none_or(|host| HostSet::parse(host).is_ok_and(covers))
    }

    /// For the commands of the index.
    pub fn index_options(&self) -> Vec<&str> {
        let mut options = self.options();
        options.extend(self.unvisited.then_some("UNVISITED"));
        options
    }

    /// For SHORTEN.SCAN, which does not know `unvisited`.
    pub fn scan_options(&self) -> Vec<&str> {
        let mut options = self.options();
        options.push(if self.all_ns { "ALLNS" } else { "WITHINFO" });
        options
    }

    fn options(&self) -> Vec<&str> {
        let mut options = namespace::option(self.namespace());
        options.extend(self.tags.iter().flat_map(|tag| ["TAG", tag]));
        options.extend(self.host.iter().flat_map(|host| ["HOST", host]));
        options.extend(self.url.iter().flat_map(|url| ["URL", url.trim()]));
        options.extend(self.search.iter().flat_map(|text| ["SEARCH", text]));
        options
    }
}

/// An unset variable of a script must not choose links.
fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.into()) }
}
