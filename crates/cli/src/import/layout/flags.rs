//! The flags with which the user says how to read a file.

use clap::ValueEnum;

use super::field::{Field, usual};

#[derive(Default, clap::Args)]
pub struct ColumnFlags {
    /// Say which column or key holds a field, such as url=redirect (repeatable)
    #[arg(long = "column", value_name = "FIELD=NAME", value_parser = parse_column)]
    pub columns: Vec<(Field, String)>,

    /// Take no notice of this column (repeatable)
    #[arg(long, value_name = "NAME")]
    pub ignore: Vec<String>,

    /// Import a link as disabled if its cell in this column is not empty, 0 or no (repeatable)
    #[arg(long, value_name = "NAME")]
    pub disable_if: Vec<String>,

    /// Import a layout that cannot show its source's passwords, expiry or limits
    #[arg(long)]
    pub assume_open: bool,

    /// Take every line as one URL, even if the lines look like rows of a table
    #[arg(long)]
    pub list: bool,
}

impl ColumnFlags {
    /// Every column that they name.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().map(|(_, name)| name).chain(&self.ignore).chain(&self.disable_if)
    }

    /// As the columns of a table without a header are named.
    pub fn names_a_number(&self) -> bool {
        self.names().any(|name| name.parse::<usize>().is_ok())
    }

    pub fn field_of(&self, name: &str) -> Option<Field> {
        self.columns.iter().find(|(_, column)| column == name).map(|(field, _)| *field)
    }

    pub fn is_destination(&self, name: &str) -> bool {
        self.likely_field(name) == Some(Field::Url)
    }

    pub fn names_a_link(&self, name: &str) -> bool {
        matches!(self.likely_field(name), Some(Field::Code | Field::Short))
    }

    /// Before the file's source is known. A column's number is no name.
    fn likely_field(&self, name: &str) -> Option<Field> {
        let name = Some(name.trim()).filter(|name| name.parse::<usize>().is_err())?;
        self.field_of(name).or_else(|| Some(usual(name)?.0))
    }
}

fn parse_column(text: &str) -> Result<(Field, String), String> {
    let parsed = text
        .split_once('=')
        .and_then(|(field, name)| Some((Field::from_str(field, true).ok()?, name.into())));
    parsed.ok_or_else(|| {
        let fields = Field::value_variants().iter().filter_map(Field::to_possible_value);
        let names = Vec::from_iter(fields.map(|field| field.get_name().to_owned()));
        format!("write it like url=redirect; the fields are {}", names.join(", "))
    })
}
