import pytest
import yaml

from pixlabel.config.methods.auto import Profile
from pixlabel.config.methods.catalogue import METHODS
from pixlabel.config.project import parse
from pixlabel.config.yaml_traps import refuse_yaml_traps
from pixlabel.core.errors import InputError


def experiment(**keys):
    return {"experiments": {"a": {"dataset": "demo", "method": "textonboost"} | keys}}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"experiment": {}}, "experiment: unknown key. Did you mean 'experiments'"),
        (experiment(round=3), "experiments.a.round: unknown key here. Did you mean 'rounds'"),
        (experiment(words=3), "experiments.a.words: .* belongs to `prior: chi2`"),
        (experiment(method="textonbost"), "experiments.a.method: .* Did you mean 'textonboost'"),
        (experiment(dataset="msrc-21"), "experiments.a.dataset: .* Did you mean 'msrc21'"),
        (experiment(consistency="CRF"), "Did you mean 'crf'"),
        (experiment(rounds=0), "experiments.a.rounds: .* greater than or equal to 1, but it is 0"),
        (experiment(rounds="many"), "experiments.a.rounds: .* integer"),
        (experiment(sweep={"textons": 5}), "experiments.a.sweep: give a list"),
        (experiment(sweep={"texton": [5]}), "Did you mean 'textons'"),
        (experiment(sweep={"textons": [5, 5]}), "share the folder"),
        ({"experiments": {"a": {"datset": "demo"}}}, "Did you mean 'dataset'"),
        ({"experiments": {"../a": {"dataset": "demo"}}}, "a name may hold"),
        ({"experiments": {"cache": {"dataset": "demo"}}}, "results/cache has another use"),
        (
            {"datasets": {"d": {"images": "i", "mask": "m"}}},
            "datasets.d.mask: unknown key. Did you mean 'masks'",
        ),
        (
            {"datasets": {"d": {"base": "msrc9", "split": {"tset": 0.1}}}},
            "datasets.d.split.tset: .* mean 'test'",
        ),
    ],
)
def test_a_mistake_is_named_with_what_was_probably_meant(config, message):
    with pytest.raises(InputError, match=message):
        parse(config)


def test_all_mistakes_come_at_once():
    config = {
        "experiments": {"a": {"dataset": "nowhere"}, "b": {"dataset": "demo", "x": 1, "crf_iterations": 0}}
    }
    with pytest.raises(InputError) as error:
        parse(config)
    heading, *lines = str(error.value).splitlines()
    assert (heading, len(lines)) == ("3 problems:", 3)


@pytest.mark.parametrize("keys", [{"context_radii": [4]}, {"fisher_cues": ["sift"]}])
def test_a_bad_item_does_not_also_make_its_list_too_short(keys):
    with pytest.raises(InputError) as error:
        parse(experiment(method="combined", **keys))
    assert len(str(error.value).splitlines()) == 1
    with pytest.raises(InputError, match="at least 1 item"):
        parse(experiment(method="combined", **dict.fromkeys(keys, ())))


def test_values_from_the_command_line_arrive_as_strings():
    typed, plain = experiment(rounds="7", overlays="false"), experiment(rounds=7, overlays=False)
    assert parse(typed).experiments == parse(plain).experiments


@pytest.mark.parametrize("spelling", ["none", "None", None, False])
def test_every_spelling_of_none_switches_a_part_off(spelling):
    (parsed,) = parse(experiment(method="local_global", consistency=spelling)).experiments
    assert parsed.consistency is None
    assert parsed.prior is not None


def test_a_sweep_gives_an_experiment_for_each_combination():
    swept = parse(experiment(sweep={"textons": ["5", 9], "cues": [["hog"], ["glcm", "hog"]]})).experiments
    assert [e.name for e in swept[:2]] == ["a_textons_5_cues_hog", "a_textons_5_cues_hog_glcm"]
    assert [e.classifier.textons for e in swept] == [5, 5, 9, 9]
    assert swept[0].sweep == ("a", {"textons": 5, "cues": ["hog"]})


def test_a_repeated_key_is_refused(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("experiments:\n  a: {dataset: demo}\n  a: {dataset: msrc9}\n")
    with pytest.raises(InputError, match="'a' stands twice, on lines 2 and 3"):
        refuse_yaml_traps(path)


@pytest.mark.parametrize(
    "text",
    ["void: [010]", "rounds: 0100", "images: 2024_01", "masks: [1.10]", "no: {}", "1.10: {}", "a: 1:30"],
)
def test_what_yaml_would_misread_is_refused(text, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"# mine\n{text}\n")
    with pytest.raises(InputError, match=r"line 2: YAML reads .* Put it in quotes"):
        refuse_yaml_traps(tmp_path / "mine.yaml")


def test_plain_numbers_quoted_text_and_anchors_pass(tmp_path):
    text = 'a: &x {void: ["010", 0, 255], scale: 0.50, images: 2024, overlays: yes}\nb: {<<: *x, 7: 1}\n'
    (tmp_path / "mine.yaml").write_text(text)
    assert refuse_yaml_traps(tmp_path / "mine.yaml") is None


def test_a_switch_is_no_number_and_null_may_be_text():
    with pytest.raises(InputError, match="rounds: give a number, not True"):
        parse(experiment(rounds=True))
    assert (
        parse(experiment(label="null", training_images="null")).experiments == parse(experiment()).experiments
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("profile", [Profile(1, 0.01, 3), Profile(50, 1.0, 3)])
def test_the_reports_keys_give_the_same_parts(method, profile):
    def suited(entry):
        return parse({"experiments": {"a": entry}}).experiments[0].suited_to(profile)

    if method in ("unet", "dinov2"):
        pytest.importorskip("torch")
    first = suited({"dataset": "demo", "method": method, "seed": 3})
    assert suited(yaml.safe_load(yaml.safe_dump(first.as_entry()))).choices == first.choices
