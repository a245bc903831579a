//! The flags that say how to read a file.

use url::Url;

use super::layout::ColumnFlags;
use super::values::DateParser;
use crate::links::namespace::Namespaces;

#[derive(clap::Args)]
pub struct FileOptions {
    #[command(flatten)]
    pub namespaces: Namespaces,

    #[command(flatten)]
    pub flags: ColumnFlags,

    #[command(flatten)]
    pub dates: DateParser,

    /// The site of destinations that start with /, such as https://example.com
    #[arg(long, value_name = "URL")]
    pub relative_to: Option<Url>,
}
