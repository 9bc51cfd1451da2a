"""The triage study's columns: one row per visit."""

from dataclasses import replace

from resus.columns import common
from resus.tables.column import Column

COLUMNS = (
    common.PATIENT_ID,
    *common.WHEN_AND_WHERE,
    common.AGE,
    common.SEX,
    Column("complaint", "Chief complaint", "text",
           synonyms=("chief_complaint", "chief_complain", "cc", "reason_for_visit", "rfv1"),
           note="A code or free text. Words carry over to unseen complaints; codes cannot."),
    Column("onset_min", "Time since onset", "number", unit="min", range=(0, 60 * 24 * 365 * 100),
           synonyms=("onset", "symptom_duration", "time_since_onset")),
    Column("trauma", "Trauma", "yes_no", synonyms=("injury", "injured")),
    Column("sbp_mmhg", "Systolic pressure", "number", unit="mmHg", range=(0, 350),
           typical=(60, 220), synonyms=("sbp", "bpsys", "systolic", "systolic_bp"),
           loinc=("8480-6", "76534-7"), may_be_unobtainable=True),
    Column("dbp_mmhg", "Diastolic pressure", "number", unit="mmHg", range=(0, 250),
           typical=(30, 130), synonyms=("dbp", "bpdias", "diastolic", "diastolic_bp"),
           loinc=("8462-4", "76535-4"), may_be_unobtainable=True),
    common.HEART_RATE,
    common.RESP_RATE,
    common.TEMP_C,
    common.SPO2,
    Column("on_oxygen", "On oxygen", "yes_no", synonyms=("oxygen", "supplemental_oxygen")),
    Column("avpu", "Responsiveness", "category",
           levels={"alert": ("a",), "confused": ("c", "confusion", "new confusion"),
                   "voice": ("v", "verbal"), "pain": ("p", "painful"),
                   "unresponsive": ("u", "unconscious")},
           synonyms=("acvpu", "mental", "mental_status", "consciousness"), loinc=("67775-7",),
           alternative="gcs", note="Taken from `gcs` where it is unknown."),
    replace(common.GCS, alternative="avpu"),
    Column("esi", "ESI level", "number", "comparator", range=(1, 5), whole=True,
           synonyms=("acuity", "immedr", "esi_level", "triage_level")),
    Column("ktas", "KTAS level", "number", "comparator", range=(1, 5), whole=True,
           synonyms=("ktas_rn", "ktas_expert", "ktas_level")),
    Column("dead_on_arrival", "Dead on arrival", "yes_no", "eligibility", synonyms=("doa",)),
    Column("died_in_hospital", "Died in hospital", "yes_no", "description",
           synonyms=("hospital_death", "in_hospital_mortality", "hospital_expire_flag")),
    Column("critical_care", "Critical care", "yes_no", "outcome", required=True,
           synonyms=("icu", "icu_admission", "critical", "disposition", "dispo")),
)  # fmt: skip
