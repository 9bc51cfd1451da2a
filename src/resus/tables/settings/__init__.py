"""What `study.toml` may hold."""

from resus.tables.settings.analysis import (
    DescribeSettings,
    EventSettings,
    ExclusionSettings,
    ReportSettings,
    RuleRow,
    Settings,
    SplitSettings,
)
from resus.tables.settings.reading import (
    SCORE_PREFIX,
    ColumnSettings,
    FileSettings,
    JoinSettings,
    KeptPredictor,
    PredictorSettings,
    ScoreSettings,
)
from resus.tables.settings.section import Code, SettingsSection, parse, unknown_name

__all__ = [
    "SCORE_PREFIX",
    "Code",
    "ColumnSettings",
    "DescribeSettings",
    "EventSettings",
    "ExclusionSettings",
    "FileSettings",
    "JoinSettings",
    "KeptPredictor",
    "PredictorSettings",
    "ReportSettings",
    "RuleRow",
    "ScoreSettings",
    "Settings",
    "SettingsSection",
    "SplitSettings",
    "parse",
    "unknown_name",
]
