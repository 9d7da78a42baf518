import io
from importlib.util import find_spec

import gdcm
import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, dcmread, encaps, uid
from pydicom.data import get_testdata_file
from pydicom.dataelem import RawDataElement
from pydicom.tag import Tag

from cjl_mm import Detector
from cjl_mm.exceptions import FilmError
from cjl_mm.io import find_films, read_film


def dicom(pixels, interpretation="MONOCHROME2", bits=12, **tags):
    dataset = Dataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.PatientName = "Private^Name"
    dataset.set_pixel_data(pixels, interpretation, 8 if pixels.dtype == np.uint8 else bits)
    dataset.update(tags)
    return dataset


@pytest.fixture
def save(tmp_path):
    def save(dataset):
        dataset.save_as(tmp_path / "IM0001", enforce_file_format=True)
        return tmp_path / "IM0001"

    return save


@pytest.fixture
def deep(atlas_pixels):
    return atlas_pixels.astype(np.uint16) * 16


@pytest.fixture
def error(atlas_pixels):
    return lambda path: np.abs(read_film(path).pixels.astype(int) - atlas_pixels)


@pytest.mark.parametrize(
    ("interpretation", "shape"),
    [("MONOCHROME1", None), ("MONOCHROME1", "INVERSE"), ("MONOCHROME2", "INVERSE")],
)
def test_one_inversion_after_the_window(save, deep, error, interpretation, shape):
    window = dict(WindowCenter=[3040.5, 9], WindowWidth=[4081, 9], PresentationLUTShape=shape)
    assert error(save(dicom(5080 - deep, interpretation, 16, **window))).max() <= 1


def test_signed_and_rescaled(save, deep, error):
    stored = 2000 - deep.astype(np.int16)
    assert error(save(dicom(stored, bits=16, RescaleSlope=-2, RescaleIntercept=7))).max() <= 1


@pytest.mark.parametrize("vr", ["US", "OW"])
def test_a_long_8_bit_voi_lut_does_not_wrap(save, deep, error, vr):
    item, table = Dataset(), np.arange(4096, dtype="<u2") // 16
    item.add_new("LUTDescriptor", "US", [4096, 100, 8])
    item.add_new("LUTData", vr, table.tolist() if vr == "US" else table.tobytes())
    assert error(save(dicom(deep + 100, bits=16, VOILUTSequence=[item]))).max() == 0


def test_an_rgb_secondary_capture(save, atlas_pixels, error):
    assert error(save(dicom(np.dstack([atlas_pixels] * 3), "RGB"))).max() == 0


@pytest.mark.parametrize("implicit", [True, False])
def test_no_preamble_and_no_extension(tmp_path, deep, error, implicit):
    dataset = dicom(deep)
    del dataset.file_meta
    dataset.save_as(path := tmp_path / "IM0001", implicit_vr=implicit, little_endian=True)
    assert find_films(tmp_path) == [path]
    assert error(path).max() <= 1


def compressed(path, syntax):
    path = str(path)
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName(path)
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(path)
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    return path


@pytest.mark.parametrize(
    "syntax", ["JPEGLosslessProcess14_1", "JPEGLSLossless", "JPEG2000Lossless", "RLELossless"]
)
@pytest.mark.slow
def test_lossless_compression(save, deep, error, syntax):
    path = compressed(save(dicom(deep, bits=16)), syntax)
    assert error(path).max() <= 1


def test_baseline_jpeg(save, atlas_pixels, error):
    Image.fromarray(atlas_pixels).save(jpeg := io.BytesIO(), "JPEG", quality=95)
    dataset = dicom(atlas_pixels, PixelData=encaps.encapsulate([jpeg.getvalue()]))
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    assert error(save(dataset)).mean() < 1


def test_12_bit_lossy_jpeg_is_read_or_names_its_decoder():
    path = get_testdata_file("JPGExtended.dcm", download=False)
    if find_spec("libjpeg"):
        assert read_film(path).pixels.std() > 10
    else:
        with pytest.raises(FilmError, match="pip install pylibjpeg"):
            read_film(path)


@pytest.mark.parametrize(
    ("tags", "spacing", "warns"),
    [
        (dict(), None, False),
        (dict(PixelSpacing=[0, 0]), None, False),
        (dict(PixelSpacing=[0.2, 0.1]), (0.1, 0.2), True),
        (dict(PixelSpacing=[0.1, 0.1], ImagerPixelSpacing=[0.11, 0.11]), (0.1, 0.1), False),
        (dict(NominalScannedPixelSpacing=[0.1, 0.2]), (0.2, 0.1), True),
        (dict(PixelSpacing=[0.1, 0.1], NominalScannedPixelSpacing=[0.1, 0.1]), (0.1, 0.1), True),
        (dict(ImagerPixelSpacing=[0.11, 0.22]), (0.22, 0.11), True),
        (dict(PixelSpacing=[0.11, 0.11], ImagerPixelSpacing=[0.11, 0.11]), (0.11, 0.11), True),
        (
            dict(
                PixelSpacing=[0.11, 0.11],
                ImagerPixelSpacing=[0.11, 0.11],
                PixelSpacingCalibrationType="FIDUCIAL",
            ),
            (0.11, 0.11),
            False,
        ),
        (
            dict(ImagerPixelSpacing=[0.11, 0.11], EstimatedRadiographicMagnificationFactor=1.1),
            (0.1, 0.1),
            False,
        ),
    ],
)
def test_spacing(save, deep, tags, spacing, warns):
    film = read_film(save(dicom(deep, **tags)))
    assert film.spacing_mm == pytest.approx(spacing)
    assert bool(film.spacing_warning) == warns


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (dict(NumberOfFrames=3), "3 frames"),
        (dict(Modality="CT", ImagePositionPatient=[0, 0, 0]), "3D series"),
        (dict(Rows=20_000, Columns=20_000), "100 megapixels"),
        (dict(PixelData=b"00"), "cut short"),
    ],
)
def test_refusals_name_the_cause_and_not_the_patient(save, deep, tags, cause):
    with pytest.raises(FilmError, match=f"IM0001.*{cause}") as refusal:
        read_film(save(dicom(deep, **tags)))
    assert "Private" not in str(refusal.value)


def with_raw_tags(dataset, **texts):
    """Tags as a careless device writes them, which pydicom would refuse to set."""
    for keyword, text in texts.items():
        value = text.encode() + b" " * (len(text) % 2)
        dataset[keyword] = RawDataElement(Tag(keyword), "LO", len(value), value, 0, False, True)
    dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    return dataset


@pytest.mark.parametrize("text", ["", "n/a", "\\", "NaN", "0"])
@pytest.mark.parametrize(
    "keywords",
    [
        "NumberOfFrames Modality PresentationLUTShape VOILUTFunction",
        "RescaleSlope RescaleIntercept",
        "WindowCenter WindowWidth",
        "PixelSpacing ImagerPixelSpacing PixelAspectRatio EstimatedRadiographicMagnificationFactor",
    ],
)
def test_no_optional_tag_refuses_a_good_film(save, deep, error, keywords, text, recwarn):
    path = save(with_raw_tags(dicom(deep), **dict.fromkeys(keywords.split(), text)))
    recwarn.clear()
    assert error(path).max() <= 1
    assert (read_film(path).pixel_shape, recwarn.list) == ((1, 1), [])


def test_decimal_commas(save, deep):
    tags = dict(ImagerPixelSpacing="0,22\\0,11", EstimatedRadiographicMagnificationFactor="1,1")
    film = read_film(save(with_raw_tags(dicom(deep), **tags)))
    assert film.spacing_mm == pytest.approx((0.1, 0.2))


def test_a_negative_slope_under_a_window_keeps_its_polarity(save, deep, error):
    tags = dict(RescaleSlope=-1, RescaleIntercept=4080, WindowCenter=2040.5, WindowWidth=4081)
    assert error(save(dicom(4080 - deep, **tags))).max() <= 1


def test_padding_is_black(save, deep, atlas_pixels):
    padded = np.pad(deep, 100, constant_values=60_000)
    dataset = dicom(padded, bits=16)
    dataset.add_new("PixelPaddingValue", "US", 60_000)
    assert (
        np.abs(read_film(save(dataset)).pixels - np.pad(atlas_pixels, 100).astype(int)).max() <= 1
    )


def test_spacing_in_functional_groups(save, deep):
    groups, measures = Dataset(), Dataset()
    measures.PixelSpacing, groups.PixelMeasuresSequence = [0.2, 0.1], [measures]
    path = save(dicom(deep, SharedFunctionalGroupsSequence=[groups]))
    assert read_film(path).spacing_mm == (0.1, 0.2)


@pytest.mark.slow
def test_an_aspect_ratio_without_a_spacing_gives_the_true_angles(save, atlas_pixels):
    height, width = atlas_pixels.shape
    squashed = np.asarray(Image.fromarray(atlas_pixels).resize((width, round(height * 0.8))))
    detector = Detector()
    results = detector(save(dicom(squashed, PixelAspectRatio=[5, 4]))), detector(atlas_pixels)
    found, true = (
        [it.value for it in result.measurements if it.unit == "deg"] for result in results
    )
    assert found == pytest.approx(true, abs=1.5)
    assert results[0].spacing_mm is None


def test_a_decoder_that_aborts_costs_only_its_film(save, deep):
    dataset = dcmread(compressed(save(dicom(deep, bits=16)), "JPEGLSLossless"))
    dataset.Rows += 1
    with pytest.raises(FilmError, match=r"IM0001: its pixels, in JPEG-LS .* are damaged"):
        read_film(save(dataset))


def test_a_deep_tiff_whose_zero_is_white(tmp_path, deep, error):
    Image.fromarray(4080 - deep).save(path := tmp_path / "film.tif", tiffinfo={262: 0})
    assert error(path).max() <= 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_detectors_raw_counts_are_shown_as_a_film(save, atlas_pixels, error, sign):
    counts = np.round(60_000 * np.exp(-(atlas_pixels / 64))).astype(np.uint16)
    dataset = dicom(
        counts if sign == 1 else 65_535 - counts,
        bits=16,
        PresentationIntentType="FOR PROCESSING",
        PixelIntensityRelationship="LIN",
        PixelIntensityRelationshipSign=sign,
    )
    assert error(save(dataset)).max() <= 1


def test_a_window_that_loses_the_anatomy_is_ignored(save, deep, error):
    assert error(save(dicom(deep, WindowCenter=128, WindowWidth=256))).max() <= 1


def test_a_range_of_padding_takes_no_greys(save, deep, error):
    deep[:20], deep[20:40] = 60_000, 65_000
    dataset = dicom(deep, bits=16)
    dataset.add_new("PixelPaddingValue", "US", 65_535)
    dataset.add_new("PixelPaddingRangeLimit", "US", 60_000)
    assert error(save(dataset))[40:].mean() < 2
