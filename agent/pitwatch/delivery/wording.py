"""How a change of models reads, in an event and on a terminal."""

from pitwatch.site.ledger import Change
from pitwatch.words import Words

_NAMES_SHOWN = 20


def told(change: Change) -> Words:
    bundle = (change.bundle or "")[:12]
    en, zh = {
        "install": (f"the model {bundle} was installed", f"已安装模型 {bundle}"),
        "shadow": (f"the model {bundle} was put in shadow", f"模型 {bundle} 已进入影子运行"),
        "promote": ("the model in shadow was promoted", "影子模型已转为正式运行"),
        "rollback": ("the model was rolled back", "模型已回滚"),
        "end-shadow": ("the shadow run was ended", "影子运行已结束"),
    }[change.action]
    if change.key:
        en, zh = f"{en}, signed by {change.key[:16]}", f"{zh}，签名密钥 {change.key[:16]}"
    more = len(change.models) - _NAMES_SHOWN
    names = ", ".join(change.models[:_NAMES_SHOWN]) + (f" (+{more})" if more > 0 else "")
    return Words(en, zh).about(names)
