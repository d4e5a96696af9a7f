"""One time-lapse of volumes, written in every format that holds one."""

import struct
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import tifffile
import zarr
from imagecodecs import zstd_encode

STACK = np.random.default_rng(0).integers(0, 4000, (2, 5, 3, 20, 24), np.uint16)  # TZCYX
STEPS = {"T": 30.0, "Z": 2.0, "Y": 0.5, "X": 0.25}  # in seconds and micrometres


def along(axes):
    return STACK.transpose(["TZCYX".index(axis) for axis in axes])


def imagej(path, **options):
    stated = {"axes": "TZCYX", "unit": "micron", "spacing": STEPS["Z"], "finterval": STEPS["T"]}
    tifffile.imwrite(path, STACK, imagej=True, resolution=(4, 2), metadata=stated, **options)


def ome(path, axes="CTZYX", **options):
    stated = {f"PhysicalSize{axis}": STEPS[axis] for axis in "ZYX"} | {"TimeIncrement": STEPS["T"]}
    tifffile.imwrite(path, along(axes), photometric="minisblack", metadata={"axes": axes} | stated, **options)


def ome_zarr(path, version=2, values=None, axes="TCZYX"):
    units = {"T": "second", "C": None}
    scale = [{"type": "scale", "scale": [STEPS.get(axis, 1) for axis in axes]}]
    described = [{"name": axis.lower(), "unit": units.get(axis, "micrometer")} for axis in axes]
    levels = [{"path": "fine", "coordinateTransformations": scale}, {"path": "coarse"}]
    stated = {"multiscales": [{"axes": described, "datasets": levels}]}
    group = zarr.create_group(
        path, zarr_format=version, attributes=stated if version == 2 else {"ome": stated}
    )
    values = along(axes) if values is None else values
    group.create_array("fine", data=values, chunks=(*[2] * (len(axes) - 2), 16, 16))
    group.create_array("coarse", data=values[..., ::2, ::2])


def nifti(path, values, affine=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(values, np.eye(4) if affine is None else affine), path)


def five_axes_of_nifti(path):
    image = nibabel.Nifti1Image(along("XYZTC"), np.diag([STEPS["X"], STEPS["Y"], STEPS["Z"], 1]))
    image.header.set_xyzt_units("micron", "sec")
    image.header["pixdim"][4] = STEPS["T"]
    nibabel.save(image, path)


def lif(path, images=None):
    """`images` are TZCYX, by name."""
    elements, blocks = "", b""
    for number, (name, values) in enumerate((images or {"Series001": STACK}).items()):
        sizes, strides = (dict(zip("TZCYX", each, strict=True)) for each in (values.shape, values.strides))
        channels = "".join(
            '<ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" '
            'NameOfMeasuredQuantity="" '
            f'Max="1" Unit="" LUTName="" IsLUTInverted="0" BytesInc="{band * strides["C"]}" BitInc="0"/>'
            for band in range(sizes["C"])
        )
        dimensions = "".join(
            f'<DimensionDescription DimID="{identity}" NumberOfElements="{sizes[axis]}" Origin="0" Unit="" '
            f'Length="{(sizes[axis] - 1) * STEPS[axis] * (1 if axis == "T" else 1e-6)}" '
            f'BytesInc="{strides[axis]}" BitInc="0"/>'
            for identity, axis in enumerate("XYZT", start=1)
        )
        block = f"MemBlock_{number}"
        elements += (
            f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
            f"<Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
            f'<Memory Size="{values.nbytes}" MemoryBlockID="{block}"/></Element>'
        )
        blocks += struct.pack("<IIBQBI", 0x70, 0, 0x2A, values.nbytes, 0x2A, len(block))
        blocks += block.encode("utf-16-le") + values.tobytes()
    xml = (
        f'<LMSDataContainerHeader Version="2"><Element Name="all"><Children>{elements}</Children></Element>'
        "</LMSDataContainerHeader>"
    )
    header = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml))
    Path(path).write_bytes(header + xml.encode("utf-16-le") + blocks)


def czi(path, compression=0):
    """Each plane in two tiles."""

    def segment(name, content):
        return struct.pack("<16sqq", name, len(content), len(content)) + content

    body, entries, start = b"", [], 32 + 80
    for *place, left in np.ndindex(*STACK.shape[:3], 2):
        tile = STACK[*place, :, 12 * left :][:, :12]
        spans = [
            ("X", 12 * left - 7, 12),
            ("Y", 3, 20),
            ("M", left, 1),
            *zip("TZC", place, (1, 1, 1), strict=True),
        ]
        entry = struct.pack(
            "<2siqiiBB4si", b"DV", 1, start + len(body), 0, compression, 0, 0, b"", len(spans)
        )
        entry += b"".join(
            struct.pack("<4siifi", axis.encode(), at, size, 0, size) for axis, at, size in spans
        )
        pixels = tile.tobytes()
        if compression:
            pixels = b"\3\1\1" + zstd_encode(pixels[::2] + pixels[1::2])
        body += segment(
            b"ZISRAWSUBBLOCK", struct.pack("<iiq", 0, 0, len(pixels)) + entry.ljust(240, b"\0") + pixels
        )
        entries.append(entry)
    directory = segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(entries)) + b"".join(entries))
    sizes = "".join(f'<Distance Id="{axis}"><Value>{STEPS[axis]}e-6</Value></Distance>' for axis in "XYZ")
    xml = f"<Meta>{sizes}<T><Interval><Increment>{STEPS['T']}</Increment></Interval></T></Meta>".encode()
    places = start + len(body), start + len(body) + len(directory)
    header = segment(b"ZISRAWFILE", struct.pack("<iiii16s16siqqiq", 1, 0, 0, 0, b"", b"", 0, *places, 0, 0))
    Path(path).write_bytes(
        header + body + directory + segment(b"ZISRAWMETADATA", struct.pack("<ii248x", len(xml), 0) + xml)
    )


def dicom_series(folder, volume, series=1, ending=".dcm", step=3.0):
    """Axial slices of ZYX, under names in another order, as a CT scanner rescales them."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, index in enumerate(np.random.default_rng(series).permutation(len(volume)).tolist()):
        file = pydicom.Dataset()
        file.SOPClassUID, file.SeriesInstanceUID = pydicom.uid.CTImageStorage, f"1.2.3.{series}"
        file.SeriesNumber, file.PixelSpacing = series, [0.5, 0.8]
        file.ImageOrientationPatient, file.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [10, 20, step * index]
        file.RescaleSlope, file.RescaleIntercept = 2, -1000
        file.set_pixel_data(volume[index], "MONOCHROME2", 16)
        file.save_as(Path(folder, f"IM{series}{name:03}{ending}"), enforce_file_format=True)


WRITERS = {
    "fiji.tif": imagej,
    "packed.tif": lambda path: imagej(path, compression="zlib"),
    "a.ome.tif": ome,
    "tiled.ome.tif": lambda path: ome(path, "ZTCYX", tile=(16, 16), compression="zlib"),
    "a.ome.zarr": ome_zarr,
    "new.zarr": lambda path: ome_zarr(path, 3),
    "a.nii": five_axes_of_nifti,
    "a.nii.gz": five_axes_of_nifti,
    "a.lif": lif,
    "a.czi": czi,
    "zstd.czi": lambda path: czi(path, 6),
}
