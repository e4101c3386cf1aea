"""What the package does without a GPU: reports as objects, and the command."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
HOSTILE = "<img src=x onerror=alert(1)>\a"


@pytest.fixture
def command(machine):
    return lambda *words, **variables: machine.execute([sys.executable, "-m", "dramlens", *words], "", variables)


def test_a_report_has_attributes_tables_and_reasons(script, command):
    command("import", SOURCE / "tests/imports/synthetic-ncu-text.txt")
    script(
        """
        report = dramlens.load()
        triad, fill = report.kernels
        assert (triad.cold.dram_total, triad.cold.dram_read, triad.grid) == (960e9 * 25e-6, None, [4096, 2, 1])
        assert triad.cold.missing["dram_read"] and fill.cold.basis["dram_write"] == "measured"
        assert report.processes[0].devices[0].sm_count == 108
        first, second = report.kernels.records()
        assert second["cold.dram_write"] == 4_194_304 and "cold.dram_write" not in first
        assert all(isinstance(value, (str, int, float, tuple)) for value in first.values())
        assert "triad" in repr(report) and "fill" in report.to_text()
        with pytest.raises(AttributeError):
            triad.cold.dram_red
        with pytest.raises(dramlens.Error, match="nowhere"):
            dramlens.load("nowhere")
        """
    )


def test_a_kernels_name_stays_text(script, command, machine):
    (machine.folder / "in.csv").write_text(f"ID,Kernel Name,dram__bytes_read.sum [byte]\n0,{HOSTILE},64\n")
    command("import", "in.csv")
    shown = script(
        """
        from dramlens.display import work_as_html
        report = dramlens.load()
        print(report, work_as_html(report.kernels), sep="\\nHTML")
        print(report._repr_html_())
        """
    )
    text, markup = shown.split("\nHTML", 1)
    assert "onerror" in text and "\a" not in text
    assert set(re.findall(r"<(\w+)", markup)) == {"table", "thead", "tbody", "tr", "th", "td", "div", "iframe"}


def test_each_annotation_is_a_field_of_the_schema(script):
    script(
        f"""
        import json, typing
        from dramlens.records import Record
        schema = json.load(open({str(SOURCE / "schema/report.schema.json")!r}))

        def compare(kind, described):
            while "properties" not in described:
                described = described.get("items") or schema["$defs"][described["$ref"].split("/")[-1]]
            for name, hint in typing.get_type_hints(kind).items():
                for inner in (hint, *typing.get_args(hint)):
                    if not typing.get_origin(inner) and isinstance(inner, type) and issubclass(inner, Record):
                        compare(inner, described["properties"][name])
                assert name in described["properties"], (kind, name)

        compare(dramlens.Report, schema)
        """
    )


def test_the_command_hands_on_none_of_pythons_own_settings(command, machine):
    show = ["sh", "-c", "grep SigIgn /proc/self/status; echo ${LC_CTYPE-unset}; exit 3"]
    in_c_locale = {"LANG": "C", "LC_ALL": ""}
    plain, profiled = machine.execute(show, "", in_c_locale), command("run", "--", *show, **in_c_locale)
    assert (profiled.returncode, profiled.stdout) == (3, plain.stdout)


@pytest.mark.parametrize("is_beside", [True, False])
def test_cupti_is_found_where_nvidias_wheel_puts_it(fake_gpu, machine, command, site, tmp_path, is_beside):
    own_site = tmp_path / "own"
    shutil.copytree(site / "dramlens", own_site / "dramlens")
    other_site = own_site if is_beside else tmp_path / "other"
    wheel = other_site / "nvidia/cu13/lib"
    wheel.mkdir(parents=True)
    shutil.copy(machine.variables["FAKES"] / "libcupti.so.13", wheel)
    # Without a GPU to start, the fake driver does not bring its own CUPTI along.
    done = command("doctor", "--format", "json", PYTHONPATH=f"{own_site}:{other_site}", CUDA_VISIBLE_DEVICES="")
    (check,) = (check for check in json.loads(done.stdout)["checks"] if check["id"] == "cupti")
    assert Path(re.search(r"/.*libcupti\.so\.13", check["text"])[0]).resolve() == wheel / "libcupti.so.13"
