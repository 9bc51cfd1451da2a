"""The columns of the smallest possible study, as they would stand in columns/sepsis.py."""

from resus.columns import common
from resus.tables.column import Column

COLUMNS = (
    common.PATIENT_ID,
    *common.WHEN_AND_WHERE,
    common.AGE,
    common.HEART_RATE,
    Column("septic", "Sepsis", "yes_no", "outcome", required=True),
)
