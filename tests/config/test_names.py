from mlexp.config.names import file_name


def test_a_file_name_is_one_that_windows_allows():
    names = ["con", "AUX.old", "control", "a: b?"]
    assert list(map(file_name, names)) == ["_con", "_AUX.old", "control", "a-b"]
