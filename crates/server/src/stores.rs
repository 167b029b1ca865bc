//! A few connections to the database, used off the thread that serves.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::http::StatusCode;
use patchsift_watch::Store;
use tokio::sync::Semaphore;

use crate::failure::{Answer, Failure};

const CONNECTIONS: usize = 4;
const MOST_WAITING: usize = 128;

pub(crate) struct Stores {
    idle: Arc<Mutex<Vec<Store>>>,
    turns: Arc<Semaphore>,
    waiting: Semaphore,
    log: fn(&str),
}

impl Stores {
    pub fn new(store: Store, log: fn(&str)) -> Result<Self> {
        let idle = (0..CONNECTIONS).map(|_| store.reopen()).collect::<Result<_>>()?;
        let turns = Semaphore::new(CONNECTIONS).into();
        Ok(Self {
            idle: Arc::new(Mutex::new(idle)),
            turns,
            waiting: Semaphore::new(MOST_WAITING),
            log,
        })
    }

    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Answer<T> {
        let _place = self.waiting.try_acquire().map_err(|_| Failure::overloaded())?;
        let (turn, idle) = (self.turns.clone().acquire_owned().await, self.idle.clone());
        // The task gives the connection back, even if the client has hung up.
        let task = tokio::task::spawn_blocking(move || {
            let idle = || idle.lock().expect("no thread panics with the lock");
            let store = idle().pop().expect("there is a connection for each turn");
            let outcome = work(&store);
            idle().push(store);
            drop(turn);
            outcome
        });
        task.await.map_err(Into::into).flatten().map_err(|error: anyhow::Error| {
            let cause = format!("{error:#}");
            (self.log)(&cause);
            Failure::new(StatusCode::SERVICE_UNAVAILABLE, cause)
        })
    }
}
