import langcodes

from prephrase.languages import _USUAL_REGIONS, USUAL_LANGUAGES, standard_tag


def test_the_usual_tags_need_no_look_up():
    for language in USUAL_LANGUAGES:
        for tag in (language, *(f"{language}-{region}" for region in _USUAL_REGIONS.split("|"))):
            assert standard_tag(tag) == langcodes.standardize_tag(tag, macro=True)
