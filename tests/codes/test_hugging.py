from core.scripted import Scripted, search


def test_placeholders_that_stand_for_tags_hug_the_translated_words():
    roles = Scripted(replies={"Open X1 the file X2 now.": "Öffne jetzt X1 die Datei X2 ."})
    result = search("Open %sthe file%s now.", roles, "none")
    assert "%sdie Datei%s" in result.translation.text
