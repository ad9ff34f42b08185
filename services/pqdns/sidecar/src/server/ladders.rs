//! The fetches that Merkle Tree Ladder mode needs: the answer and, now and then, the zone's SOA for its ladder.

use std::cell::RefCell;
use std::time::Instant;

use bytes::Bytes;
use pqdns_delivery::Ladders;
use tokio::sync::oneshot;

use super::Sidecar;

impl Sidecar {
    pub(super) async fn fetch_with_ladders(&self, ladders: &RefCell<Ladders>, query: Bytes) -> Option<Bytes> {
        let answer = self.fetched(query.clone()).await?;
        let fitted = ladders.borrow_mut().fit(&query, answer, Instant::now());
        match fitted {
            Ok(answer) => Some(answer),
            Err(pending) => {
                let soa = self.fetched(pending.fetch.clone()).await;
                Some(ladders.borrow_mut().resume(*pending, soa, Instant::now()))
            }
        }
    }

    async fn fetched(&self, query: Bytes) -> Option<Bytes> {
        let (sender, answer) = oneshot::channel();
        self.fetch(query, move |answer| drop(sender.send(answer)));
        answer.await.ok()?
    }
}
