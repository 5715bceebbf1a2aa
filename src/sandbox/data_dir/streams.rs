//! A file's streams. They keep the file open, and counted, after its descriptor has gone.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::Failure;
use super::file::{CHUNK, OpenFile};

pub(super) struct Reader {
    pub file: Arc<OpenFile>,
    pub offset: u64,
}

pub(super) struct Writer {
    pub file: Arc<OpenFile>,
    /// None to append.
    pub offset: Option<u64>,
}

impl From<Failure> for StreamError {
    fn from(failure: Failure) -> Self {
        Self::LastOperationFailed(failure.into())
    }
}

#[async_trait::async_trait]
impl InputStream for Reader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self.file.read(self.offset, size).map_err(Failure::Io)?;
        self.offset += bytes.len() as u64;
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

#[async_trait::async_trait]
impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > CHUNK {
            return Err(StreamError::trap("a write was longer than check-write allowed"));
        }
        self.file.write(self.offset, &bytes)?;
        self.offset = self.offset.map(|offset| offset + bytes.len() as u64);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }
}

#[async_trait::async_trait]
impl Pollable for Reader {
    async fn ready(&mut self) {}
}

#[async_trait::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}
