"""The Python manual's examples."""


def test_the_examples_run(command, run_examples):
    names = run_examples("python.md")
    assert names["model"].predict(["has the card arrived"]).tolist() == ["card"]
    assert names["decided"].label.isna().tolist() == [False, True]
    assert sorted(names["tagger"].predict(["how to bake eggs"])[0]) == ["baking", "eggs"]
    assert len(names["to_label"]) == 5
    assert names["best"]["label"] == "card"
    assert names["search"].best_params_.keys() == names["grid"].keys()
    assert command("predict", "tickets.bw", "--text", "a fee").startswith("fees\t")
