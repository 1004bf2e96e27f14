//! The files that buffers are read from and saved to.

use std::path::Path;

use image::ImageFormat;
use sim_isa::diagnostic::Diagnostic;

use super::element::Element;
use super::{npy, picture};
use crate::files::extension;

/// A kind of file that holds a buffer's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// A NumPy array.
    Npy,
    /// A PNG picture.
    Png,
    /// A BMP picture.
    Bmp,
    /// The bytes as they are.
    Raw,
}

/// Elements, with their width, height and depth.
#[derive(Debug, PartialEq)]
pub(crate) struct Array {
    pub bytes: Vec<u8>,
    pub size: [usize; 3],
}

impl FileFormat {
    /// The format that a file's extension stands for.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        match extension(&path).as_str() {
            "npy" => Ok(Self::Npy),
            "png" => Ok(Self::Png),
            "bmp" => Ok(Self::Bmp),
            "raw" | "bin" | "dat" => Ok(Self::Raw),
            _ => {
                let name = path.as_ref().display();
                Err(Diagnostic::new(format!(
                    "`{name}` is not a kind of data file that clsim knows"
                ))
                .or_help("use .npy, .png or .bmp, or .raw, .bin or .dat for plain bytes"))
            }
        }
    }

    pub(crate) fn is_picture(self) -> bool {
        matches!(self, Self::Png | Self::Bmp)
    }

    pub(crate) fn decode(self, file: Vec<u8>, element: &Element) -> Result<Array, Diagnostic> {
        let (bytes, size) = match self {
            Self::Npy => npy::decode(&file, element)?,
            Self::Png | Self::Bmp => picture::decode(&file, element)?,
            Self::Raw if file.len().is_multiple_of(element.bytes) => {
                let count = file.len() / element.bytes;
                (file, [count, 1, 1])
            }
            Self::Raw => {
                let (length, name, each) = (file.len(), &element.name, element.bytes);
                let message = format!("its {length} bytes are not whole `{name}`s of {each} bytes");
                return Err(Diagnostic::new(message));
            }
        };
        if bytes.is_empty() {
            Err(Diagnostic::new("it is empty"))
        } else {
            Ok(Array { bytes, size })
        }
    }

    /// Checks that elements of this type and size can be saved in the format.
    pub(crate) fn check(self, element: &Element, size: [usize; 3]) -> Result<(), Diagnostic> {
        if !self.is_picture() {
            return Ok(());
        }
        picture::check_element(element)?;
        const LONGEST_SINGLE_ROW: usize = 16_384;
        if size[1] * size[2] == 1 && size[0] > LONGEST_SINGLE_ROW {
            return Err(Diagnostic::new(format!("it is one row of {} elements", size[0]))
                .or_help("give it a width and a height, as in zeros:width=256,height=256"));
        }
        Ok(())
    }

    pub(crate) fn encode(
        self,
        bytes: &[u8],
        element: &Element,
        size: [usize; 3],
    ) -> Result<Vec<u8>, Diagnostic> {
        match self {
            Self::Npy => {
                npy::encode(bytes, element, size).map_err(|it| Diagnostic::new(it.to_string()))
            }
            Self::Png => picture::encode(bytes, element, size[0], ImageFormat::Png),
            Self::Bmp => picture::encode(bytes, element, size[0], ImageFormat::Bmp),
            Self::Raw => Ok(bytes.to_vec()),
        }
    }
}
