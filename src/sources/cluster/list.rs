//! Lists one resource, a page at a time.

use super::{
    api::{PROMPT_TIME, Reply},
    backoff::BACKOFF,
    failure::Failure,
    page::{Item, Page},
    reporter::Reporter,
    scope::Target,
    shared::Shared,
};
use crate::model::{Action, SkipReason};

/// client-go's size. The API server holds a whole page in memory; we do not.
const PAGE_ITEMS: &str = "500";

/// Returns the resourceVersion to watch from.
///
/// No `resourceVersion=0`: with it the server ignores `limit`, and may answer from a cache that is behind what we saw.
pub async fn list(shared: &Shared, target: &Target, reporter: &mut Reporter, retry: bool) -> Result<String, Failure> {
    let turns = if retry { &shared.retried_lists } else { &shared.lists };
    let first_page = async { (turns.acquire().await, shared.api.get(&target.url(&[("limit", PAGE_ITEMS)])).await) };
    let (_turn, reply) = reporter.while_waiting(first_page).await;
    let mut reply = reply?;
    reporter.listing(target.kind.clone()).await;
    let mut last_token = String::new();
    loop {
        let mut page = Page::default();
        while let Some(chunk) = reply.prompt_chunk().await? {
            let mut bytes = &chunk[..];
            while let Some(item) = page.next(&mut bytes) {
                match item {
                    Item::Whole(object) => reporter.object(Action::Listed, object.into()).await,
                    Item::TooLarge(beginning) => reporter.skipped(SkipReason::TooLarge, &beginning).await,
                }
            }
        }
        let position = page.finish()?;
        if position.r#continue.is_empty() {
            reporter.synced().await;
            return Ok(position.resource_version);
        }
        // An aggregated API that ignores the token would be asked for its first page for ever.
        if position.r#continue == last_token {
            return Err(Failure::Malformed);
        }
        last_token = position.r#continue;
        reply = next_page(shared, &target.url(&[("limit", PAGE_ITEMS), ("continue", &last_token)])).await?;
    }
}

/// The resourceVersion that the server has reached, from a list of one item.
pub async fn current_version(shared: &Shared, target: &Target) -> Result<String, Failure> {
    let _turn = shared.openings.acquire().await;
    let mut reply = shared.api.get_with(&target.url(&[("limit", "1")]), &[], PROMPT_TIME).await?;
    let mut page = Page::default();
    while let Some(chunk) = reply.prompt_chunk().await? {
        let mut bytes = &chunk[..];
        while page.next(&mut bytes).is_some() {}
    }
    Ok(page.finish()?.resource_version)
}

/// A server that sheds load is not helped by a list that starts over, so a page is asked for again.
async fn next_page(shared: &Shared, url: &str) -> Result<Reply, Failure> {
    const RETRIES: usize = 5;
    let mut backoff = BACKOFF;
    for _ in 0..RETRIES {
        match shared.api.get(url).await {
            Err(failure) if failure.code() == Some(429) => tokio::time::sleep(backoff.after(&failure)).await,
            answer => return answer,
        }
    }
    shared.api.get(url).await
}
