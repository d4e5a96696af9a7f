"""File types by their endings, and the files that belong to others. Nothing here reads pixels."""

import os
from collections.abc import Callable
from contextlib import suppress

PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
NIFTI, ZARR, DICOM = (".nii", ".nii.gz"), ".zarr", (".dcm", ".dicom", ".ima")
MICROSCOPES = (".nd2", ".lif", ".czi")
SLIDES = (".svs", ".qptiff", ".btf")  # TIFF by other names
ENVI_DATA = (".img", ".bsq", ".bil", ".bip", ".dat", ".raw", "")
THROUGH_GDAL = (".jp2", ".vrt", ".hdr", ".img", ".bsq", ".bil", ".bip")
ARRAYS = (".npy", ".mat")
VECTORS = (".shp", ".gpkg", ".geojson")
# A folder with none of these holds no file that belongs to another.
COMPANIONS = (".shp", ".hdr", ".vrt", ".msk", ".labels", ".xml", ".wld", "w")

_AS_TIFF = "Save it as TIFF, for example in Fiji."
_AS_GEOTIFF = "Convert it to GeoTIFF, for example with gdal_translate."
_UNREAD = {
    (".nrrd", ".mha", ".mhd", ".mrc"): ("a volume format", "Save it as NIfTI or TIFF."),
    (".oib", ".oir", ".vsi", ".ims", ".dm3", ".dm4"): (
        "a microscope's own format",
        _AS_TIFF,
    ),
    (".ndpi", ".mrxs", ".scn"): (
        "a slide scanner's own format",
        "Export it as OME-TIFF, for example in QuPath.",
    ),
    (".nc", ".hdf", ".ecw", ".sid"): ("a map format", _AS_GEOTIFF),
    (".kml", ".kmz"): ("KML", "Convert it to GeoPackage, for example with ogr2ogr."),
    (".heic", ".heif", ".avif", ".jxl", ".psd", ".exr"): ("a picture format", "Save it as PNG or TIFF."),
    (".cr2", ".cr3", ".nef", ".arw", ".dng"): ("a camera's raw format", "Develop it to TIFF."),
}
UNREAD = tuple(ending for endings in _UNREAD for ending in endings)

Exists = Callable[[str], bool]


def why_unread(path: str) -> str | None:
    """The rest of a sentence that starts with the file's name."""
    for endings, (name, remedy) in _UNREAD.items():
        if path.lower().endswith(endings):
            return f"is {name}, which pixlabel does not read. {remedy}"
    return None


def split_ending(path: str) -> tuple[str, str]:
    """`os.path.splitext`, for which `.nii.gz` is one ending too."""
    return (path[:-7], path[-7:]) if path.lower().endswith(".nii.gz") else os.path.splitext(path)


def is_zarr(path: str) -> bool:
    """A folder that is one image."""
    return path.rstrip("/").lower().endswith(ZARR) or (
        f"{ZARR}/" in path.lower()
        and any(os.path.isfile(f"{path}/{name}") for name in (".zattrs", ".zarray", "zarr.json"))
    )


def is_dicom(path: str) -> bool:
    """Scanners often give their files no ending, or a number."""
    if (ending := os.path.splitext(path)[1][1:].lower()) and not ending.isdecimal():
        return f".{ending}" in DICOM
    with suppress(OSError), open(path, "rb") as file:
        return file.read(132)[128:] == b"DICM" and os.path.basename(path) != "DICOMDIR"
    return False


def split_member(path: str) -> tuple[str, str]:
    """A microscope's file and the name of an image in it, from such as `day1.lif/Series002.lif`."""
    file, _, member = path.rpartition("/")
    if file.lower().endswith(MICROSCOPES) and os.path.isfile(file):
        return file, member.removesuffix(file[-4:])
    return path, ""


def envi_data(header: str, exists: Exists = os.path.isfile) -> str | None:
    return next(filter(exists, (header[: -len(".hdr")] + ending for ending in ENVI_DATA)), None)


def placing_files(path: str, exists: Exists = os.path.isfile) -> list[str]:
    """World files and GDAL's notes, which put any picture on a map."""
    stem, ending = os.path.splitext(path)
    world = f"{stem}.{ending[1:2]}{ending[-1:]}w"
    return list(filter(exists, (world, f"{stem}.wld", f"{path}.aux.xml")))


def companions(path: str, exists: Exists = os.path.isfile) -> list[str]:
    """The other files that are read with this one."""
    stem, ending = os.path.splitext(path)
    match ending.lower():
        case ".shp":
            others = [stem + other for other in (".dbf", ".shx", ".prj", ".cpg")]
        case ".hdr":
            others = [stem + other for other in ENVI_DATA]
        case ".vrt":
            return [file for part in _parts_of_mosaic(path) for file in (part, *placing_files(part))]
        case _:
            others = [f"{stem}.hdr", f"{path}.hdr", f"{path}.msk", f"{path}.labels"]
    return [*filter(exists, others), *placing_files(path, exists)]


def _parts_of_mosaic(path: str) -> list[str]:
    from xml.etree import ElementTree

    with suppress(OSError, ElementTree.ParseError):  # the survey says what is wrong with it
        named = [
            tag for tag in ElementTree.parse(path).iter() if tag.tag in ("SourceFilename", "SourceDataset")
        ]
        folders = {"1": os.path.dirname(path)}
        parts = (os.path.join(folders.get(tag.get("relativeToVRT", ""), ""), tag.text or "") for tag in named)
        return sorted(set(filter(os.path.isfile, parts)))
    return []
