//! A store with every method, lawful but for the flaw that its target names.

use cachetest::{Call, Error, Key, Method, Result, Space, Store, Time, Traits};
use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::mpsc::{channel, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{spawn, JoinHandle};
use std::time::Duration;

type Rows = HashMap<Key, (Vec<u8>, Time)>;

struct Table {
    flaw: String,
    rows: Arc<Mutex<Rows>>,
    latest_now: Arc<AtomicI64>,
    sweeper: Option<(Mutex<Sender<()>>, JoinHandle<()>)>,
}

fn sweep(rows: &Mutex<Rows>, latest_now: &AtomicI64, stop: Receiver<()>, looks_again: bool) {
    while stop.recv_timeout(Duration::from_millis(2)) == Err(RecvTimeoutError::Timeout) {
        let now = latest_now.load(SeqCst);
        let held = rows.lock().unwrap();
        let expired = held
            .iter()
            .find(|(_, row)| row.1 <= now)
            .map(|(key, _)| *key);
        drop(held);
        if let Some(key) = expired {
            let mut held = rows.lock().unwrap();
            if !looks_again || live(&mut held, &key, now).is_none() {
                held.remove(&key);
            }
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.sweeper.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }
}

fn live<'a>(rows: &'a mut Rows, key: &Key, now: Time) -> Option<&'a mut (Vec<u8>, Time)> {
    rows.get_mut(key).filter(|row| now < row.1)
}

impl Store for Table {
    const NAME: &'static str = "rusty";
    const METHODS: &'static [Method] = {
        use Method::*;
        &[
            Get, Set, Add, Delete, DeleteIf, Extend, Touch, Increment, Clear, Prune, DropSpace,
        ]
    };

    fn open(_: Call, space: Space) -> Result<Self> {
        let flaw = space.target.unwrap_or_default().to_string();
        let (rows, latest_now) = (Arc::<Mutex<Rows>>::default(), Arc::<AtomicI64>::default());
        let sweeper = flaw.starts_with("sweeps").then(|| {
            let (stop, stopping) = channel();
            let (rows, now, looks_again) = (rows.clone(), latest_now.clone(), flaw == "sweeps");
            (
                Mutex::new(stop),
                spawn(move || sweep(&rows, &now, stopping, looks_again)),
            )
        });
        Ok(Table {
            flaw,
            rows,
            latest_now,
            sweeper,
        })
    }

    fn traits(&self) -> Traits {
        Traits {
            forever: true,
            max_value_size: 70000,
            ..Traits::default()
        }
    }

    fn get(&self, _: Call, key: &Key, now: Time) -> Result<Option<Vec<u8>>> {
        assert!(self.flaw != "panics", "lost my marbles");
        self.latest_now.fetch_max(now, SeqCst);
        Ok(live(&mut *self.rows.lock()?, key, now).map(|row| row.0.clone()))
    }

    fn set(&self, call: Call, key: &Key, value: &[u8], expires: Time) -> Result<()> {
        match self.flaw.as_str() {
            "fails" => Err(format!("disk on fire, with {:?} to go", call.timeout).into()),
            "full" => Err(Error::Full),
            _ => {
                self.rows.lock()?.insert(*key, (value.to_vec(), expires));
                Ok(())
            }
        }
    }

    fn add(&self, _: Call, key: &Key, value: &[u8], expires: Time, now: Time) -> Result<bool> {
        let mut rows = self.rows.lock()?;
        if live(&mut rows, key, now).is_some() {
            return Ok(false);
        }
        if self.flaw == "races" {
            drop(rows);
            rows = self.rows.lock()?;
        }
        rows.insert(*key, (value.to_vec(), expires));
        Ok(true)
    }

    fn delete(&self, _: Call, key: &Key) -> Result<()> {
        self.rows.lock()?.remove(key);
        Ok(())
    }

    fn delete_if(&self, _: Call, key: &Key, value: &[u8]) -> Result<bool> {
        let mut rows = self.rows.lock()?;
        Ok(matches!(rows.get(key), Some(row) if row.0 == value) && rows.remove(key).is_some())
    }

    fn extend(&self, _: Call, key: &Key, value: &[u8], expires: Time, now: Time) -> Result<bool> {
        let mut rows = self.rows.lock()?;
        let held = live(&mut rows, key, now).filter(|row| row.0 == value);
        Ok(held.map(|row| row.1 = expires).is_some())
    }

    fn touch(&self, _: Call, key: &Key, expires: Time, now: Time) -> Result<bool> {
        let mut rows = self.rows.lock()?;
        Ok(live(&mut rows, key, now)
            .map(|row| row.1 = expires)
            .is_some())
    }

    fn increment(&self, _: Call, key: &Key, by: i64, expires: Time, now: Time) -> Result<i64> {
        let mut rows = self.rows.lock()?;
        let (total, expires) = match live(&mut rows, key, now) {
            Some(row) => (i64::from_be_bytes(row.0[..].try_into()?) + by, row.1),
            None => (by, expires),
        };
        rows.insert(*key, (total.to_be_bytes().to_vec(), expires));
        Ok(total)
    }

    fn clear(&self, _: Call) -> Result<()> {
        self.rows.lock()?.clear();
        Ok(())
    }

    fn prune(&self, _: Call, now: Time) -> Result<()> {
        self.rows.lock()?.retain(|_, row| now < row.1);
        Ok(())
    }

    fn drop_space(_: Call, _: Space) -> Result<()> {
        Ok(())
    }
}

cachetest::export!(Table);
