//! From a file's bytes to UTF-8 text, whatever its compression and encoding.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, Cursor, Read},
    rc::Rc,
};

use ruzstd::decoding::FrameDecoder;

use crate::text;

/// A file may unpack to this much, plus `EXPANSION` times its own size. Audit logs shrink about twentyfold.
const FREE_BYTES: u64 = 1 << 30;
const EXPANSION: u64 = 500;

/// `xz -9` needs 65 MiB.
const XZ_MEMORY_KIB: u32 = 128 << 10;

/// A compressed file is sometimes compressed again on its way.
const LAYERS: usize = 3;

const BUFFER_BYTES: usize = 64 << 10;

/// Reaches a tar archive's signature.
const HEAD_BYTES: u64 = 262;

type Reader<'a> = Box<dyn Read + 'a>;

/// How many more bytes a file may unpack to.
#[derive(Clone)]
pub struct Allowance(Rc<Cell<u64>>);

impl Allowance {
    /// A reader that fails once the allowance is spent.
    pub fn limit<'a>(&self, unpacked: impl Read + 'a) -> impl Read + 'a {
        Spending { reader: Box::new(unpacked), allowance: self.0.clone() }
    }
}

pub enum Unpacked<'a> {
    Text(Box<dyn BufRead + 'a>),
    Tar(Reader<'a>),
    /// With what its files may still unpack to.
    Zip(Reader<'a>, Allowance),
}

pub fn unpack<'a>(file: impl Read + 'a) -> io::Result<Unpacked<'a>> {
    let allowance = Rc::new(Cell::new(FREE_BYTES));
    let (mut head, mut reader) = peek(Box::new(Earning { reader: file, allowance: allowance.clone() }))?;
    for _ in 0..LAYERS {
        let decoder: Reader = match head[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(reader)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(Zstd::new(reader)),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::read::MultiBzDecoder::new(reader)),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
                Box::new(lzma_rust2::XzReader::new_mem_limit(BufReader::new(reader), true, XZ_MEMORY_KIB))
            }
            _ => break,
        };
        (head, reader) = peek(Box::new(Spending { reader: decoder, allowance: allowance.clone() }))?;
    }
    Ok(match head[..] {
        [b'P', b'K', 3, 4, ..] => Unpacked::Zip(reader, Allowance(allowance)),
        [.., b'u', b's', b't', b'a', b'r'] if head.contains(&0) => Unpacked::Tar(reader),
        _ => Unpacked::Text(Box::new(BufReader::with_capacity(BUFFER_BYTES, text::reader(&head, reader)))),
    })
}

/// The first bytes, and a reader that still has them.
fn peek(mut reader: Reader) -> io::Result<(Vec<u8>, Reader)> {
    let mut head = Vec::new();
    reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

/// Each byte of the file allows `EXPANSION` more to be unpacked.
struct Earning<R> {
    reader: R,
    allowance: Rc<Cell<u64>>,
}

impl<R: Read> Read for Earning<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.allowance.update(|allowance| allowance.saturating_add(read as u64 * EXPANSION));
        Ok(read)
    }
}

struct Spending<'a> {
    reader: Reader<'a>,
    allowance: Rc<Cell<u64>>,
}

impl Read for Spending<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        let left = self.allowance.get().checked_sub(read as u64).ok_or_else(|| {
            let cause = format!("it unpacks to over {EXPANSION} times its size; if that is right, unpack it first");
            io::Error::new(io::ErrorKind::FileTooLarge, cause)
        })?;
        self.allowance.set(left);
        Ok(read)
    }
}

/// ruzstd's own reader ends with the first frame, and files that were joined by `cat` have several.
struct Zstd<'a> {
    source: BufReader<Reader<'a>>,
    frame: FrameDecoder,
}

impl<'a> Zstd<'a> {
    fn new(source: Reader<'a>) -> Self {
        Self { source: BufReader::new(source), frame: FrameDecoder::new() }
    }
}

impl Read for Zstd<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = ruzstd::decoding::BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.source, one_block).map_err(io::Error::other)?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.source).map_err(io::Error::other)?;
            }
        }
        self.frame.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_stops_when_its_allowance_is_spent() {
        let allowance = Rc::new(Cell::new(0));
        io::copy(&mut Earning { reader: &[0_u8; 10][..], allowance: allowance.clone() }, &mut io::sink()).unwrap();
        let mut bomb = Spending { reader: Box::new(io::repeat(0)), allowance };
        bomb.read_exact(&mut [0; 10 * EXPANSION as usize]).unwrap();
        assert_eq!(bomb.read(&mut [0]).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }
}
