"""Words that reverse what follows, so that a phrase is never cut off from them."""

_NEGATORS = {
    "de": "nicht kein keine keinen keinem keiner keines nie niemals nichts ohne kaum",
    "en": "not n't nt no never cannot nothing none nor neither without hardly barely",
    "es": "no nunca jamás nada ni sin tampoco ningún ninguna",
    "fr": "ne n' pas jamais rien aucun aucune sans ni",
    "it": "non mai niente nulla nessun nessuna senza né",
    "nl": "niet geen nooit niets zonder",
    "pt": "não nunca jamais nada nem sem nenhum nenhuma",
    "ru": "не нет ни никогда ничего без",
    "zh": "不 没 无 别 未",
}


def negators(language: str) -> frozenset[str]:
    return frozenset(_NEGATORS.get(language, "").split())
