//! Which links a command is about.

use clap::builder::NonEmptyStringValueParser;

use super::namespace;

#[derive(Default, clap::Args)]
pub struct Filter {
    /// The namespace [default: the default namespace]
    #[arg(long, value_name = "NAME", value_parser = namespace::parse)]
    pub ns: Option<String>,

    /// Every namespace that you may read
    #[arg(long, conflicts_with = "ns")]
    pub all_ns: bool,

    /// Only links with this tag (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,

    /// Only links to this host or its subdomains
    #[arg(long)]
    pub host: Option<String>,

    /// Only links to exactly this URL
    #[arg(long)]
    pub url: Option<String>,

    /// Only links with this text in their code, title or URL, in any letter case
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    pub search: Option<String>,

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
