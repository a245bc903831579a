//! Rules in a request. Their JSON and its schema follow from each rule's type.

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
use crate::links::rule_inputs::{RuleInput, RuleInputs, Target};
use crate::links::time;
use crate::text::terminal::quoted;

#[derive(Debug, Default, PartialEq)]
pub struct RuleChanges {
    pub set: RuleInputs,
    pub cleared: Vec<Rule>,
}

impl RuleChanges {
    /// Nothing clears the rule, and so does an empty list.
    pub fn add(&mut self, rule: Rule, input: Option<RuleInput>) {
        self.set.set(rule, input);
        self.cleared.extend((!self.set.has(rule)).then_some(rule));
    }

    /// The options of SHORTEN.EDIT.
    pub(super) fn words(&self) -> impl Iterator<Item = String> {
        let clearing = self.cleared.iter().flat_map(|&rule| ["CLEAR", keyword_of(rule).token()]);
        clearing.map(String::from).chain(self.set.words())
    }
}

/// It gets all the fields that are left, and refuses the unknown: one may be a misspelt limit.
impl<'de> Deserialize<'de> for RuleChanges {
    fn deserialize<D: Deserializer<'de>>(fields: D) -> Result<Self, D::Error> {
        let mut changes = Self::default();
        for (name, value) in Map::deserialize(fields)? {
            let Some(&rule) = Rule::ALL.iter().find(|rule| rule.name() == name) else {
                return Err(Error::custom(format_args!("unknown field {}", quoted(&name))));
            };
            let input = input(rule, value);
            changes
                .add(rule, input.map_err(|cause| Error::custom(format_args!("{name}: {cause}")))?);
        }
        Ok(changes)
    }
}

fn input(rule: Rule, value: Value) -> serde_json::Result<Option<RuleInput>> {
    Ok(Some(match rule.value_type() {
        _ if value.is_null() => return Ok(None),
        RuleType::KeyExpiry | RuleType::Time => {
            let seconds = match value {
                Value::String(text) => time::parse(&text).map_err(Error::custom)?,
                number => from_value(number)?,
            };
            RuleInput::time(rule, seconds.saturating_mul(1000))
        }
        // An answer has 1, as the module gives it.
        RuleType::Flag => {
            let is_set = value == 1 || (value != 0 && from_value(value)?);
            return Ok(is_set.then_some(RuleInput::Flag));
        }
        RuleType::Count => RuleInput::Number(from_value(value)?),
        RuleType::Text | RuleType::Url | RuleType::Secret => RuleInput::Text(from_value(value)?),
        RuleType::List => RuleInput::List(from_value(value)?),
        RuleType::Targets => RuleInput::Targets(from_value(value)?),
    }))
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
        Rule::Targets => list(Target::schema(), MAX_TARGETS),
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
