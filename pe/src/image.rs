//! A 64-bit program or DLL on disk.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use object::Object;
use object::read::pe::PeFile64;

pub struct Image(Mmap);

pub struct Import {
    /// In lower case.
    pub dll: String,
    pub function: String,
}

impl Image {
    pub fn open(path: &Path) -> io::Result<Self> {
        // SAFETY: Windows lets nobody truncate a file that is mapped.
        let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
        match PeFile64::parse(&*bytes) {
            Ok(_) => Ok(Image(bytes)),
            Err(_) => Err(io::Error::other("it is not a 64-bit program or DLL")),
        }
    }

    fn file(&self) -> Option<PeFile64<'_>> {
        PeFile64::parse(&*self.0).ok()
    }

    pub fn exports(&self, function: &[u8]) -> bool {
        let table = self.file().and_then(|file| file.export_table().ok()?);
        table.is_some_and(|table| {
            let mut names = table.name_iter();
            names.any(|(name, _)| table.name_from_pointer(name) == Ok(function))
        })
    }

    /// Those that the loader binds by name before the image runs.
    pub fn imports(&self) -> Vec<Import> {
        let Some(file) = self.file() else {
            return Vec::new();
        };
        let imports = file.imports().into_iter().flatten().flatten();
        imports
            .filter_map(|import| {
                Some(Import {
                    dll: String::from_utf8_lossy(import.library()).to_ascii_lowercase(),
                    function: String::from_utf8_lossy(import.name().into_name()?).into(),
                })
            })
            .collect()
    }

    /// In lower case, each once.
    pub fn imported_dlls(&self) -> Vec<String> {
        let mut dlls: Vec<_> = self.imports().into_iter().map(|used| used.dll).collect();
        dlls.sort_unstable();
        dlls.dedup();
        dlls
    }

    /// The address that its debug information takes it to be loaded at.
    pub fn preferred_base(&self) -> u64 {
        self.file().map_or(0, |file| file.relative_address_base())
    }

    /// Where the PDB file of the image at `path` may be, and the GUID that the right one has.
    pub fn pdb(&self, path: &Path) -> Option<([PathBuf; 2], [u8; 16])> {
        let file = self.file()?;
        let record = file.pdb_info().ok()??;
        let as_built = PathBuf::from(str::from_utf8(record.path()).ok()?);
        let beside = path.with_file_name(as_built.file_name()?);
        Some(([beside, as_built], record.guid()))
    }

    pub fn has_dwarf(&self) -> bool {
        self.file().is_some_and(|file| file.has_debug_symbols())
    }
}
