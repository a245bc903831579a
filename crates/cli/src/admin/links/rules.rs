//! Rules in a request. Their JSON and its schema follow from each rule's type.

use std::iter::once;

use serde::Deserialize;
use serde::de::{Deserializer, Error};
use serde_json::{Map, Value, from_value};
use shorten_core::arguments::MAX_NUMBER;
use shorten_core::link::password::MAX_PASSWORD_BYTES;
use shorten_core::link::{
    MAX_TAG_BYTES, MAX_TAGS, MAX_TARGETS, MAX_TIME, MAX_TITLE_BYTES, Rule, RuleType,
};
use utoipa::openapi::schema::SchemaType;
use utoipa::openapi::{
    ArrayBuilder, KnownFormat, ObjectBuilder, RefOr, Schema, SchemaFormat, Type,
};
use utoipa::{PartialSchema, ToSchema};

use crate::links::link::keyword_of;
use crate::links::time;
use crate::text::terminal::quoted;

/// For each rule that is named, the words of its value. No words clear it, and a flag has one that is
/// not sent.
#[derive(Default)]
pub struct RuleChanges(pub Vec<(Rule, Vec<String>)>);

#[derive(Deserialize, ToSchema)]
#[schema(as = Target)]
#[serde(deny_unknown_fields)]
struct TargetInput {
    /// One like `device:ios`, `language:fr`, `country:FR` or `share:30`. The other devices are
    /// `android`, `desktop`, `windows`, `macos` and `linux`.
    #[schema(example = "device:ios")]
    condition: String,
    #[schema(format = "iri", min_length = 1)]
    url: String,
}

impl RuleChanges {
    /// Empty if the rule is not set.
    pub fn words(&self, rule: Rule) -> &[String] {
        self.0.iter().find(|(named, _)| *named == rule).map_or(&[], |(_, words)| words)
    }

    /// The words of a command that clear rules.
    pub(super) fn clearing(&self) -> impl Iterator<Item = &str> {
        let cleared = self.0.iter().filter(|(_, words)| words.is_empty());
        cleared.flat_map(|(rule, _)| ["CLEAR", keyword_of(*rule).token()])
    }

    /// Those that set the others.
    pub(super) fn setting(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|(rule, words)| {
            let keyword = keyword_of(*rule);
            let length = keyword.value().words();
            let values =
                words.chunks(length.max(1)).map(move |it| it[..length].iter().map(|it| &**it));
            values.flat_map(move |value| once(keyword.token()).chain(value))
        })
    }
}

/// It gets all the fields that are left, and refuses the unknown: one may be a misspelt limit.
impl<'de> Deserialize<'de> for RuleChanges {
    fn deserialize<D: Deserializer<'de>>(fields: D) -> Result<Self, D::Error> {
        let change = |(name, value): (String, Value)| {
            let Some(&rule) = Rule::ALL.iter().find(|rule| rule.name() == name) else {
                return Err(Error::custom(format_args!("unknown field {}", quoted(&name))));
            };
            let words = words(rule.value_type(), value);
            Ok((rule, words.map_err(|cause| Error::custom(format_args!("{name}: {cause}")))?))
        };
        Map::deserialize(fields)?.into_iter().map(change).collect::<Result<_, _>>().map(Self)
    }
}

fn words(form: RuleType, value: Value) -> serde_json::Result<Vec<String>> {
    Ok(match form {
        _ if value.is_null() => Vec::new(),
        RuleType::KeyExpiry | RuleType::Time if value.is_string() => {
            vec![time::parse(&from_value::<String>(value)?).map_err(Error::custom)?.to_string()]
        }
        RuleType::Flag => {
            // An answer has 1, as the module gives it.
            let is_set = value == 1 || (value != 0 && from_value(value)?);
            Vec::from_iter(is_set.then(String::new))
        }
        RuleType::KeyExpiry | RuleType::Time | RuleType::Count => {
            vec![from_value::<u64>(value)?.to_string()]
        }
        RuleType::Text | RuleType::Url | RuleType::Secret => vec![from_value(value)?],
        RuleType::List => from_value(value)?,
        RuleType::Targets => {
            let targets: Vec<TargetInput> = from_value(value)?;
            targets.into_iter().flat_map(|target| [target.condition, target.url]).collect()
        }
    })
}

impl PartialSchema for RuleChanges {
    fn schema() -> RefOr<Schema> {
        let property =
            |object: ObjectBuilder, &rule: &Rule| object.property(rule.name(), schema_of(rule));
        let rules = Rule::ALL.iter().fold(ObjectBuilder::new(), property);
        rules.description(Some("The rules of a link. Times are Unix seconds, or in a request also ISO 8601 with an offset. Lengths are in bytes. `expires` must be to come, and `notbefore` before it and before `notafter`.")).into()
    }
}

/// With the limits that the module holds the rule to.
fn schema_of(rule: Rule) -> Schema {
    let or_null = |kind| SchemaType::from_iter([kind, Type::Null]);
    let either = |one, other| SchemaType::from_iter([one, other, Type::Null]);
    let number = |least: u64, most: u64| {
        let number = ObjectBuilder::new().schema_type(match rule.value_type() {
            RuleType::Count => or_null(Type::Integer),
            _ => either(Type::Integer, Type::String),
        });
        number
            .format(Some(SchemaFormat::KnownFormat(KnownFormat::Int64)))
            .minimum(Some(least))
            .maximum(Some(most))
            .into()
    };
    let text = || ObjectBuilder::new().schema_type(or_null(Type::String));
    let list = |items: RefOr<Schema>, most| {
        ArrayBuilder::new()
            .schema_type(or_null(Type::Array))
            .items(items)
            .max_items(Some(most))
            .into()
    };
    match rule {
        Rule::Expiry => number(1, MAX_TIME),
        Rule::NotBefore | Rule::NotAfter => number(0, MAX_TIME),
        Rule::MaxVisits => number(1, MAX_NUMBER),
        Rule::Title => text().max_length(Some(MAX_TITLE_BYTES)).into(),
        Rule::Fallback => {
            text().format(Some(SchemaFormat::Custom("iri".into()))).min_length(Some(1)).into()
        }
        Rule::Tags => {
            let tag = text().schema_type(Type::String).min_length(Some(1));
            list(tag.max_length(Some(MAX_TAG_BYTES)).into(), MAX_TAGS)
        }
        Rule::Targets => list(TargetInput::schema(), MAX_TARGETS),
        Rule::NoCase | Rule::Exact => {
            let flag = ObjectBuilder::new().schema_type(either(Type::Boolean, Type::Integer));
            flag.description(Some("True or false in a request, and 1 in an answer.")).into()
        }
        Rule::Password => {
            let secret = ObjectBuilder::new().schema_type(either(Type::String, Type::Integer));
            let secret = secret.description(Some("Text in a request, and 1 in an answer."));
            secret.min_length(Some(1)).max_length(Some(MAX_PASSWORD_BYTES)).into()
        }
    }
}

impl ToSchema for RuleChanges {
    fn name() -> std::borrow::Cow<'static, str> {
        "Rules".into()
    }
}
