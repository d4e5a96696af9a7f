"""The title and note of each table and figure of the built-in studies, by its file's name."""

from pixlabel.report.tables import Caption

_CUES = "F is the filter bank, H is HOG and G is GLCM."

CAPTIONS = {
    "omiya_table1": Caption(
        "Omiya and Hotta, Table 1",
        "Accuracy in percent on the MSRC-21 test images. The paper quotes the last three methods.",
    ),
    "omiya_figure4": Caption(
        "Omiya and Hotta, Figure 4",
        "Test images at even steps from good to bad, by the pixel accuracy of the whole method. "
        "Black in the truth is void.",
    ),
    "ma_table1": Caption(
        "Ma et al., Table I",
        f"Accuracy in percent on the MSRC-9 test images. {_CUES} The paper does not give its random split, "
        "so ours differs. Its accuracies for H+G and F+G stand as printed, but look swapped: its Table II "
        "orders them the other way. Our times are CPU time; the paper's are from an Intel i3-2120.",
    ),
    "ma_table2": Caption(
        "Ma et al., Table II", f"Class accuracy in percent on the MSRC-9 test images. {_CUES}"
    ),
    "ma_textons": Caption(
        "Ma et al., the number of textons",
        "GLCM alone on MSRC-9; accuracy in percent. The best number is chosen on the validation images. "
        "The paper prints figures for 50 textons only.",
    ),
    "ma_figure3": Caption(
        "Ma et al., Figure 3",
        "Texton maps of the test image in which most classes are well represented. Each texton has a colour.",
    ),
    "ma_figure4": Caption(
        "Ma et al., Figure 4", "Accuracy and labelling time against the number of GLCM textons."
    ),
    "ma_figure5": Caption(
        "Ma et al., Figure 5",
        "Class accuracy on all test images, and labels for the one that shows sheep and grass most evenly.",
    ),
    "ma_figure6": Caption(
        "Ma et al., Figure 6",
        "Labels and pixel accuracy for the test image that shows cow, grass and tree most evenly.",
    ),
    "ma_splits": Caption(
        "Do three cues beat one?",
        f"Test pixel accuracy in percent on seeded splits of MSRC-9, with the sample standard deviation. "
        f"{_CUES} The last column counts the splits on which F+H+G beats that cue or, in its own row, "
        "each of the three.",
    ),
    "default_method": Caption(
        "The default method",
        "Test mean IoU in percent, and the CPU time that auto trains for. camvid_all also trains on CamVid's "
        "validation images. The peer, scikit_image, is a random forest on filter responses.",
    ),
    "comparison": Caption(
        "Methods compared",
        "Test scores in percent, with default settings; times are CPU time. With scribbles, the masks to "
        "learn from are thinned to strokes. The peer, scikit_image, is a random forest on filter responses.",
    ),
    "parts": Caption(
        "What each part adds",
        "Test scores in percent on MSRC-21. Gains are in points, over the first row of the same method.",
    ),
    "training_size": Caption(
        "Accuracy against the number of training images", "Test scores in percent on MSRC-21."
    ),
}
