//! A store that keeps every promise: a map behind one mutex. Replace its insides with yours.

use cachetest::{Call, Key, Result, Space, Store, Time};
use std::collections::BTreeMap;
use std::sync::Mutex;

struct Row {
    value: Vec<u8>,
    expires: Time,
}

struct Table {
    rows: Mutex<BTreeMap<Key, Row>>,
}

/// Add `fn traits` when there is more to claim, such as shared or durable, and list further
/// methods in `METHODS`.
impl Store for Table {
    const NAME: &'static str = "@NAME@";

    /// A store on a disk or a server keeps each space apart from all others.
    fn open(_: Call, _: Space) -> Result<Self> {
        let rows = Mutex::default();
        Ok(Table { rows })
    }

    fn get(&self, _: Call, key: &Key, now: Time) -> Result<Option<Vec<u8>>> {
        let rows = self.rows.lock()?;
        let live = rows.get(key).filter(|row| now < row.expires);
        Ok(live.map(|row| row.value.clone()))
    }

    fn set(&self, _: Call, key: &Key, value: &[u8], expires: Time) -> Result<()> {
        let value = value.to_vec();
        self.rows.lock()?.insert(*key, Row { value, expires });
        Ok(())
    }

    /// The check and the write are one step, or two callers could both take the lock.
    fn add(&self, _: Call, key: &Key, value: &[u8], expires: Time, now: Time) -> Result<bool> {
        let mut rows = self.rows.lock()?;
        if matches!(rows.get(key), Some(row) if now < row.expires) {
            return Ok(false);
        }
        let value = value.to_vec();
        rows.insert(*key, Row { value, expires });
        Ok(true)
    }

    fn delete(&self, _: Call, key: &Key) -> Result<()> {
        self.rows.lock()?.remove(key);
        Ok(())
    }

    fn delete_if(&self, _: Call, key: &Key, value: &[u8]) -> Result<bool> {
        let mut rows = self.rows.lock()?;
        let holds = matches!(rows.get(key), Some(row) if row.value == value);
        if holds {
            rows.remove(key);
        }
        Ok(holds)
    }
}

cachetest::export!(Table);
