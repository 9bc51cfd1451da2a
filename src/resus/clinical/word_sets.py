"""The sets of words that the phrases of `time_critical` name in capitals."""

from collections.abc import Mapping

from resus.clinical.vocabulary import HISTORY

_WORSE = (
    "worse worsen* worst acute acutely exacerbat* flare* flaring decompensat* deteriorat* "
    "uncontrolled unrelieved again recurr* returned returning relaps* playing acting"
)

SETS: Mapping[str, str] = {
    "NOT": "no not non nil without isnt arent wasnt doesnt didnt hasnt wont cant cannot couldnt "
    "unable inability barely hardly",
    "CANNOT": "cant cannot couldnt unable inability not wont",
    "HARD": "difficulty difficulties difficult diff trouble struggling struggle struggles hard "
    "fighting labored laboured problem problems",
    "LOST": "loss lost losing absent gone",
    "SUDDEN": "sudden suddenly acute acutely abrupt abruptly new",
    "SEVERE": "severe severely massive major serious extreme critical significant extensive "
    "catastrophic",
    "WORSE": _WORSE,
    # Any sign that an earlier illness is today's complaint.
    "ACTIVE": f"{_WORSE} sudden suddenly new now same similar severe bad increas* frequent more "
    "another episode episodes attack attacks ongoing rest crescendo woke waking",
    "EASED": "relie* better help* eas* settl* improv* work* controlled effect",
    "HISTORY": f"history {HISTORY}",
    "LOW": "low dropping dropped falling crashing unrecordable reduced decreased",
    "BREATHE": "breath breaths breathe breathes breathing respiration respirations resps",
    "SWOLLEN": "swelling swollen swelled swells edema oedema",
    "BLEEDING": "bleed bleeds bleeding bled",
    "BLOOD": "blood bloody clots",
    "VOMIT": "vomit vomits vomiting vomited emesis throwing threw puking puked",
    "STOOL": "stool stools feces faeces poo poop",
    "PAIN": "pain pains painful ache aching discomfort pressure tightness tight heaviness hurts",
    "WEAK": "weak weakness numb numbness paresis deficit deficits limp",
    "SIDE": "side sided unilateral hemibody",
    "LIMB": "arm arms leg legs limb limbs hand hands foot feet extremity extremities thigh calf "
    "forearm",
    "TORSO": "chest abdomen abdominal abdo abd belly stomach torso thorax thoracic neck throat "
    "groin head skull flank",
    "ABDOMEN": "abdomen abdominal abdo abd belly stomach tummy",
    "HEADACHE": "headache headaches ha",
    "PREGNANT": "pregnant pregnancy preg gestation antenatal postpartum postnatal trimester",
    "SUGAR": "sugar sugars glucose bm bgl bsl bg bs cbg",
    "VEHICLE": "car cars truck lorry bus van train tram vehicle auto automobile motorcycle "
    "motorbike tractor forklift suv taxi subway hgv",
    "CRASH": "mvc mva rtc rta crash crashed collision accident wreck mcc",
    "FALL": "fall falls fell fallen falling jump jumped jumper thrown",
    "HEIGHT": "height heights roof rooftop balcony bridge cliff scaffold* ladder window building "
    "storey storeys story stories tree horse flight",
    "TOOK": "took taken swallowed drank drunk ingested ingestion ate injected consumed downed",
    "POISON": "bleach antifreeze pesticide* insecticide* weedkiller herbicide paraquat methanol "
    "glycol acid lye caustic corrosive cleaner battery batteries magnets kerosene petrol gasoline "
    "mushrooms chemical chemicals",
    "THINNER": "warfarin coumadin apixaban eliquis rivaroxaban xarelto edoxaban dabigatran pradaxa "
    "anticoagul* thinner thinners doac noac hemophil* haemophil* platelets thrombocytop*",
    "BURN": "burn burns burned burnt scald*",
    "OBJECT": "pole rod spike nail pipe branch metal fence screwdriver glass stake stick",
    "MACHINE": "auger machine machinery conveyor press mixer thresher lathe pto baler grinder",
    "DIZZY": "dizzy dizziness lightheaded lightheadedness faint fainted fainting syncope",
    "MEDICINE": "pills tablets tylenol paracetamol acetaminophen aspirin ibuprofen insulin",
    "FEVER": "fever fevers feverish febrile pyrexia pyrexial temp temperature rigors",
    "ONE": "left right l r lt rt one",
    "ODD": "strange strangely odd oddly weird weirdly bizarre bizarrely",
    "SWEATY": "sweat sweats sweating sweaty clammy diaphore*",
    "SELF": "himself herself myself themselves self",
    "CUT": "cut cuts cutting slit slitting slashed lac lacs lacerat*",
    # Prone to an infection that overwhelms.
    "PRONE": "chemo* cancer leukemia leukaemia lymphoma myeloma immunosuppress* immunocompromis* "
    "transplant hiv aids sickle spleen splenectomy aspleni* methotrexate steroids prednis* "
    "clozapine dialysis hemodialysis haemodialysis picc hickman cirrhosis ivdu surgery postop* "
    "malaria travel port humira biologic* caesarean cesarean",
}
