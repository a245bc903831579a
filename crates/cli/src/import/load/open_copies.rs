//! A row without a code is given a plain link if nothing is known to restrict it. So a restricted
//! row may have left an open link under another code, in an import that knew fewer columns.

use redis::Value;

use crate::connection::{Redis, next_reply};
use crate::import::entry::{Entry, ImportAction, ImportLink};
use crate::links::namespace::command;
use crate::text::terminal::quoted;

/// Refuses the rows that have such an open copy, unless their own link is there already.
pub async fn refuse_open_copies(redis: &Redis, batch: Vec<Entry>) -> Vec<Entry> {
    let requests = batch.iter().filter_map(suspect).flat_map(|link| {
        [command("SHORTEN.LOOKUP", &link.url, &link.namespace)].into_iter().chain(link.request())
    });
    let requests = Vec::from_iter(requests);
    let count = requests.len();
    if count == 0 {
        return batch;
    }
    let replies = redis.batch::<Value>(requests).await;
    let replies = &mut replies.unwrap_or_else(|failure| vec![Err(failure); count]).into_iter();
    let mut checked = Vec::with_capacity(batch.len());
    for mut entry in batch {
        if let Some(link) = suspect(&entry) {
            match (next_reply::<Option<String>>(replies), next_reply::<Value>(replies)) {
                (Ok(Some(open_copy)), Ok(Value::Nil) | Err(_)) => {
                    let why = link.disabled_reason.as_deref().unwrap_or("restricted");
                    entry.action = ImportAction::Refuse(format!(
                        "it was {why}, but its URL is already here and open as {}: \
                         disable that link, or give the row a code",
                        quoted(&open_copy)
                    ));
                }
                (Err(failure), _) if !failure.is_one_of(&["BADURL", "DENIED"]) => {
                    let note = format!("cannot tell if its URL has an open link here: {failure}");
                    checked.push(Entry {
                        origin: entry.origin.clone(),
                        action: ImportAction::Note(note),
                    });
                }
                _ => {}
            }
        }
        checked.push(entry);
    }
    checked
}

fn suspect(entry: &Entry) -> Option<&ImportLink> {
    entry.action.link().filter(|link| link.may_have_open_copy)
}
