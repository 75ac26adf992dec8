//! Arrays that are made on the CPU, and go to a GPU once however often they are used.

use std::ops::Deref;
use std::sync::Arc;

/// An array in main memory and, from its first use there, on a GPU. Clones share both.
#[derive(Clone, Debug)]
pub struct Resident<T> {
    values: Arc<Vec<T>>,
    #[cfg(feature = "gpu")]
    pub(crate) uploaded: Arc<std::sync::OnceLock<cubecl::server::Handle>>,
}

impl<T> From<Vec<T>> for Resident<T> {
    fn from(values: Vec<T>) -> Self {
        Self {
            values: Arc::new(values),
            #[cfg(feature = "gpu")]
            uploaded: Arc::default(),
        }
    }
}

impl<T> FromIterator<T> for Resident<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T> Deref for Resident<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.values
    }
}
