"""The fixed words of events, as an operator reads them."""

from pitwatch.alarms.events import Event
from pitwatch.words import Words

_CHINESE = {
    "warning": "预警",
    "alarm": "报警",
    "critical": "危急",
    "normal": "正常",
    "unacknowledged": "未确认",
    "acknowledged": "已确认",
    "returned_unacknowledged": "已恢复未确认",
    "latched_unacknowledged": "锁存未确认",
    "latched": "已锁存",
    "shelved": "已搁置",
    "out_of_service": "已停用",
    "raised": "发生",
    "escalated": "升级",
    "deescalated": "降级",
    "cleared": "解除",
    "updated": "更新",
    "recurred": "再次发生",
    "unshelved": "取消搁置",
    "in_service": "恢复使用",
    "retired": "不再监测",
    "refused": "已拒绝",
    "reloaded": "重新加载",
    "model_changed": "模型变更",
    "settings_changed": "设置变更",
    "calibration_started": "开始调校",
    "calibration_ended": "调校结束",
    "seq_skipped": "序号跳跃",
    "measured": "实测",
    "derived": "计算",
    "estimated": "估计",
    "forecast": "预测",
    "online": "在线",
    "degraded": "降级运行",
    "simulated": "模拟",
}


def term(word: str | None) -> Words:
    """A level, a state, a basis or an event's type."""
    english = (word or "").replace("_", " ")
    return Words(english, _CHINESE.get(word or "", english))


def message_of(event: Event) -> Words:
    return Words(event.message, event.message_zh)


def action_of(event: Event) -> Words | None:
    return Words(event.action, event.action_zh or event.action) if event.action else None
