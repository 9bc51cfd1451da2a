"""Which item is which variable. Ids under 220000 are CareVue's; laboratory ids are shared."""


def _by_item(**items: tuple[int, ...]) -> dict[int, str]:
    return {item: variable for variable, ids in items.items() for item in ids}


CHART = _by_item(
    heart_rate=(220045, 211),
    resp_rate=(220210, 224690, 618, 615),
    spo2=(220277, 646),
    map_mmhg=(220052, 225312, 220181, 52, 6702, 456, 443),
    # 677 and 679 are converted copies of 678 and 676.
    temp_c=(223761, 223762, 678, 676),
    fio2=(223835, 190, 3420, 3422),
    gcs_eye=(220739, 184),
    gcs_verbal=(223900, 723),
    gcs_motor=(223901, 454),
    glucose=(225664, 807),
    weight_kg=(762, 763),
    ventilator_mode=(223849, 229314, 720),
    oxygen_device=(226732, 467),
    airway_event=(640,),
)
# A blood probe, and a cooling device's two probes.
DEVICE_TEMPERATURES = _by_item(temp_c=(226329, 227632, 227634))

INTUBATED = ("No Response-ETT", "1.0 ET/Trach")
NOT_INVASIVE_MODES = ("Standby", "CPAP", "NIV", "NIV-ST", "DuoPaP")
VENTILATOR_DEVICES = ("Endotracheal tube", "Ventilator")
EXTUBATIONS = ("Extubated", "Self Extubation")
# These say nothing of whether a ventilator is attached.
UNINFORMATIVE = ("", "Other", "Other/Remarks", "Tracheostomy tube")

# A second id is the same test on the blood-gas analyser.
LABORATORY = _by_item(
    po2_mmhg=(50821,),
    pco2_mmhg=(50818,),
    ph=(50820,),
    base_excess=(50802,),
    lactate=(50813,),
    wbc=(51301, 51300),
    bands=(51144,),
    hemoglobin=(51222, 50811),
    platelets=(51265,),
    aptt_s=(51275,),
    pt_s=(51274,),
    inr=(51237,),
    glucose=(50931, 50809),
    bilirubin=(50885,),
    creatinine=(50912,),
    ast=(50878,),
    alt=(50861,),
    bun=(51006,),
    potassium=(50971, 50822),
    sodium=(50983, 50824),
    calcium=(50893,),
    magnesium=(50960,),
    chloride=(50902, 50806),
    bicarbonate=(50882, 50803),
    sample_fio2=(50816,),
    arterial=(52033, 50800),
)
BLOOD_GAS = ("po2_mmhg", "pco2_mmhg", "sample_fio2", "arterial")
ARTERIAL = ("ART.", "ART")

OUTPUT = _by_item(
    urine_ml=(226559, 226560, 226561, 226563, 226564, 226565, 226567, 226557, 226558, 226584,
              227489, 40055, 40069, 43175, 40094, 40715, 40473, 40085, 40057, 40056, 40405, 40428,
              40096, 40651, 40086),
    irrigant_ml=(227488,),
)  # fmt: skip

INFUSION = _by_item(
    norepinephrine=(221906, 30120),
    epinephrine=(221289, 30119, 30309),
    dopamine=(221662, 30043, 30307),
    dobutamine=(221653, 30042, 30306),
    norepinephrine_mcg_min=(30047,),
    epinephrine_mcg_min=(30044,),
)
