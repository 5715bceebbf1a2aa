//! `wasi:filesystem`: ours where it counts toward a limit, and wasmtime-wasi's where it only looks.

use std::sync::Arc;
use std::{fs, io};

use cap_std::fs::{Dir, ReadDir};
use foldhash::HashMap;
use wasmtime::component::{HasData, Linker, Resource};
use wasmtime_wasi::filesystem::{self, Descriptor, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    ErrorCode, HostDescriptor, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::entries::Opening;
use super::file::{CHUNK, OpenFile};
use super::streams::{Reader, Writer};
use super::{DataDir, Failure};
use crate::call::HeldHandle;
use crate::contract::error::Error;

/// Longer than any system takes, and short enough that resolving it is quick.
const PATH_LENGTH: usize = 4096;

type Fd = Resource<Descriptor>;

/// What one instance has open, by descriptor.
pub(in crate::sandbox) struct Files {
    data_dir: Arc<DataDir>,
    /// Opened when the guest first asks for it, which most never do.
    root: Option<filesystem::Dir>,
    files: HashMap<u32, Arc<OpenFile>>,
    folders: HashMap<u32, HeldHandle>,
}

impl Files {
    pub fn new(data_dir: Arc<DataDir>) -> Self {
        Self { data_dir, root: None, files: HashMap::default(), folders: HashMap::default() }
    }
}

pub(in crate::sandbox) struct FilesView<'a> {
    pub open: &'a mut Files,
    pub wasi: WasiFilesystemCtxView<'a>,
}

impl HasData for Files {
    type Data<'a> = FilesView<'a>;
}

/// A folder's entries, read as the guest asks: all at once, each listing could take megabytes.
struct Listing {
    entries: ReadDir,
    _handle: HeldHandle,
}

/// Replaces wasmtime-wasi's definitions.
pub(in crate::sandbox) fn link<T: Send>(
    linker: &mut Linker<T>,
    view: fn(&mut T) -> FilesView<'_>,
) -> wasmtime::Result<()> {
    preopens::add_to_linker::<T, Files>(linker, view)?;
    types::add_to_linker::<T, Files>(linker, view)
}

impl preopens::Host for FilesView<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Fd, String)>> {
        let root = match &self.open.root {
            Some(root) => root,
            None => {
                let root = Dir::open_ambient_dir(&self.open.data_dir.path, cap_std::ambient_authority());
                let root = root.map_err(|cause| Error::storage("open the app's dataDir", cause))?;
                self.open.root.insert(opened_folder(root.into_std_file(), OpenMode::READ | OpenMode::WRITE))
            }
        };
        Ok(vec![(self.wasi.table.push(Descriptor::Dir(root.clone()))?, "/data".into())])
    }
}

/// What is left to wasmtime-wasi only looks at entries, which is quicker than a change of thread.
fn opened_folder(folder: fs::File, mode: OpenMode) -> filesystem::Dir {
    filesystem::Dir::new(folder, FsPerms::ReadWrite, mode, true)
}

impl From<&Failure> for ErrorCode {
    fn from(failure: &Failure) -> Self {
        match failure {
            Failure::Io(error) => error.into(),
            Failure::Quota => Self::Quota,
        }
    }
}

impl From<Failure> for FsError {
    fn from(failure: Failure) -> Self {
        ErrorCode::from(&failure).into()
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> FsResult<T> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(FsError::trap)??)
}

impl FilesView<'_> {
    fn file(&self, fd: &Fd, mode: OpenMode) -> FsResult<Arc<OpenFile>> {
        match (self.wasi.table.get(fd)?, self.open.files.get(&fd.rep())) {
            (Descriptor::File(file), Some(open)) if file.open_mode.contains(mode) => Ok(open.clone()),
            (Descriptor::File(_), _) => Err(ErrorCode::BadDescriptor.into()),
            (Descriptor::Dir(_), _) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    /// The folder in which `path` starts.
    fn folder(&self, fd: &Fd, path: &str) -> FsResult<Dir> {
        match self.wasi.table.get(fd)? {
            _ if path.len() > PATH_LENGTH => Err(ErrorCode::NameTooLong.into()),
            Descriptor::Dir(folder) => Ok(Dir::from_std_file(folder.dir.try_clone()?)),
            Descriptor::File(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }

    fn handle(&self) -> Result<HeldHandle, Failure> {
        let data_dir = &self.open.data_dir;
        data_dir
            .home
            .quota
            .hold_handle()
            .ok_or_else(|| data_dir.past("handles", data_dir.home.limits().handles))
    }

    /// Runs an operation on the entries of the folder `fd`.
    fn within<T, F>(
        &self,
        fd: &Fd,
        path: String,
        operation: F,
    ) -> impl Future<Output = FsResult<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Arc<DataDir>, &Dir, &str) -> Result<T, Failure> + Send + 'static,
    {
        let (data_dir, folder) = (self.open.data_dir.clone(), self.folder(fd, &path));
        async move {
            let folder = folder?;
            blocking(move || operation(&data_dir, &folder, &path)).await
        }
    }

    fn writer(&mut self, fd: &Fd, offset: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        let writer: DynOutputStream = Box::new(Writer { file: self.file(fd, OpenMode::WRITE)?, offset });
        Ok(self.wasi.table.push(writer)?)
    }

    async fn flush(&mut self, fd: &Fd, flush: fn(&fs::File) -> io::Result<()>) -> FsResult<()> {
        match self.wasi.table.get(fd)?.clone() {
            Descriptor::File(file) => blocking(move || Ok(flush(&file.file)?)).await,
            // Windows cannot flush a folder, and journals its entries anyway.
            Descriptor::Dir(_) if cfg!(windows) => Ok(()),
            Descriptor::Dir(_) => {
                self.within(fd, ".".into(), move |_, folder, path| Ok(flush(&folder.open(path)?.into_std())?))
                    .await
            }
        }
    }
}

impl types::Host for FilesView<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.wasi.table.get(&error)?.downcast_ref::<Failure>().map(ErrorCode::from))
    }
}

/// Operations that change no size, and open nothing. One that takes a path names it after `at`.
macro_rules! passed_on {
    ($($name:ident($($argument:ident: $type:ty),*) $(at $path:ident)? -> $result:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> $result {
            $(if $path.len() > PATH_LENGTH {
                return Err(ErrorCode::NameTooLong.into());
            })?
            self.wasi.$name(fd, $($argument),*).await
        }
    )*};
}

impl HostDescriptor for FilesView<'_> {
    passed_on! {
        get_flags() -> FsResult<DescriptorFlags>;
        get_type() -> FsResult<DescriptorType>;
        is_same_object(other: Fd) -> wasmtime::Result<bool>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        metadata_hash_at(flags: PathFlags, path: String) at path -> FsResult<MetadataHashValue>;
        readlink_at(path: String) at path -> FsResult<String>;
        set_times(accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()>;
        set_times_at(flags: PathFlags, path: String, accessed: NewTimestamp, modified: NewTimestamp) at path -> FsResult<()>;
        stat() -> FsResult<DescriptorStat>;
        stat_at(flags: PathFlags, path: String) at path -> FsResult<DescriptorStat>;
    }

    /// Advice may be ignored, and a stranger's is.
    async fn advise(&mut self, fd: Fd, _: u64, _: u64, _: Advice) -> FsResult<()> {
        self.file(&fd, OpenMode::empty()).map(drop)
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        lookup: PathFlags,
        path: String,
        open: OpenFlags,
        rights: DescriptorFlags,
    ) -> FsResult<Fd> {
        let (create, truncate) = (open.contains(OpenFlags::CREATE), open.contains(OpenFlags::TRUNCATE));
        let folder_only = open.contains(OpenFlags::DIRECTORY);
        if folder_only && (create || truncate) {
            return Err(ErrorCode::Invalid.into());
        }
        let synced = DescriptorFlags::FILE_INTEGRITY_SYNC
            | DescriptorFlags::DATA_INTEGRITY_SYNC
            | DescriptorFlags::REQUESTED_WRITE_SYNC;
        if rights.intersects(synced) {
            return Err(ErrorCode::Unsupported.into());
        }
        let how = Opening {
            follow: lookup.contains(PathFlags::SYMLINK_FOLLOW),
            read: rights.contains(DescriptorFlags::READ) || !rights.contains(DescriptorFlags::WRITE),
            write: rights.contains(DescriptorFlags::WRITE) || create || truncate,
            create,
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
        };
        let mut mode = OpenMode::empty();
        mode.set(OpenMode::READ, how.read);
        mode.set(OpenMode::WRITE, how.write);
        let handle = self.handle()?;
        let at_once = self.open.data_dir.open_at_once(&self.folder(&fd, &path)?, &path, &how);
        let (file, node) = match at_once {
            Some(opened) => opened?,
            None => {
                self.within(&fd, path, move |data_dir, folder, path| data_dir.open(folder, path, &how))
                    .await?
            }
        };
        let Some(node) = node else {
            let fd = self.wasi.table.push(Descriptor::Dir(opened_folder(file.into_std(), mode)))?;
            self.open.folders.insert(fd.rep(), handle);
            return Ok(fd);
        };
        if folder_only {
            return Err(ErrorCode::NotDirectory.into());
        }
        let file = filesystem::File::new(file.into_std(), FsPerms::ReadWrite, mode, true);
        let open = Arc::new(OpenFile { file: file.file.clone(), node, _handle: handle });
        if truncate && !open.is_empty() {
            let open = open.clone();
            blocking(move || open.set_length(0)).await?;
        }
        let fd = self.wasi.table.push(Descriptor::File(file))?;
        self.open.files.insert(fd.rep(), open);
        Ok(fd)
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        let rep = fd.rep();
        self.wasi.table.delete(fd)?;
        self.open.files.remove(&rep);
        self.open.folders.remove(&rep);
        Ok(())
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = self.file(&fd, OpenMode::READ)?.read(offset, length.min(CHUNK as u64) as usize)?;
        let is_end = bytes.is_empty() && length > 0;
        Ok((bytes, is_end))
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        let (file, length) = (self.file(&fd, OpenMode::WRITE)?, bytes.len());
        let write = move || file.write(Some(offset), &bytes);
        if length <= CHUNK {
            write()?
        } else {
            blocking(write).await?
        }
        Ok(length as u64)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        let file = self.file(&fd, OpenMode::WRITE)?;
        blocking(move || file.set_length(size)).await
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        self.flush(&fd, fs::File::sync_all).await
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.flush(&fd, fs::File::sync_data).await
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let reader: DynInputStream = Box::new(Reader { file: self.file(&fd, OpenMode::READ)?, offset });
        Ok(self.wasi.table.push(reader)?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&fd, Some(offset))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&fd, None)
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let listing = Listing { _handle: self.handle()?, entries: self.folder(&fd, "")?.entries()? };
        Ok(Resource::new_own(self.wasi.table.push(listing)?.rep()))
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.within(&fd, path, |data_dir, folder, path| data_dir.make_folder(folder, path)).await
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.within(&fd, path, |data_dir, folder, path| data_dir.remove_folder(folder, path)).await
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.within(&fd, path, DataDir::unlink).await
    }

    async fn symlink_at(&mut self, fd: Fd, target: String, path: String) -> FsResult<()> {
        self.within(&fd, path, move |data_dir, folder, path| data_dir.symlink(folder, &target, path)).await
    }

    async fn link_at(
        &mut self,
        fd: Fd,
        lookup: PathFlags,
        path: String,
        to_fd: Fd,
        to: String,
    ) -> FsResult<()> {
        if lookup.contains(PathFlags::SYMLINK_FOLLOW) {
            return Err(ErrorCode::Invalid.into());
        }
        let to_folder = self.folder(&to_fd, &to)?;
        self.within(&fd, path, move |data_dir, folder, path| data_dir.link(folder, path, &to_folder, &to))
            .await
    }

    async fn rename_at(&mut self, fd: Fd, path: String, to_fd: Fd, to: String) -> FsResult<()> {
        let to_folder = self.folder(&to_fd, &to)?;
        self.within(&fd, path, move |data_dir, folder, path| data_dir.rename(folder, path, &to_folder, &to))
            .await
    }
}

impl types::HostDirectoryEntryStream for FilesView<'_> {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let listing = self.wasi.table.get_mut(&Resource::<Listing>::new_borrow(stream.rep()))?;
        let Some(entry) = listing.entries.next().transpose()? else { return Ok(None) };
        let type_ = match entry.file_type()? {
            kind if kind.is_dir() => DescriptorType::Directory,
            kind if kind.is_symlink() => DescriptorType::SymbolicLink,
            kind if kind.is_file() => DescriptorType::RegularFile,
            _ => DescriptorType::Unknown,
        };
        let name = entry.file_name().into_string().map_err(|_| ErrorCode::IllegalByteSequence)?;
        Ok(Some(DirectoryEntry { type_, name }))
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        Ok(self.wasi.table.delete(Resource::<Listing>::new_own(stream.rep())).map(drop)?)
    }
}
