from helpers.commands import pitwatch


def test_the_sheet_goes_to_standard_output_and_the_guide_to_standard_error():
    outcome = pitwatch("template", "shaft-air-temperature")
    assert outcome.out == (
        "mine,surface_temperature (°C),humidity (%),pressure (hPa),depth (m),"
        "shaft_temperature (°C)\n"
    )
    assert "barometric pressure, 大气压力: 500 to 1200" in outcome.err


def test_a_sheet_that_may_be_filled_in_is_never_overwritten(tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("a week's work")
    assert pitwatch("template", "subsidence", "--out", sheet).status == 1
    assert sheet.read_text() == "a week's work"
