"""The English words of ordinary complaints. A complaint with any other word is not recognised.

A word is left out if it could make a threat to life from ordinary words, as "closing", "blue",
"sudden" and "cannot" can. The lists are model-labelled, and no clinician has checked them.
"""

# These say nothing alone about how ill a patient is.
GENERAL = """
a about ache aches aching after afternoon again ago all almost also am an and another any approx
approximately are area around as at b be been before began being better bilat bilateral bit both but
by c can complain complaining complains complaint complaints could couple daily day days did
discomfort do does due during each earlier evening every few fine first five for four friday from
getting got had has have having he her here him his hour hours hr hrs hurt hurting hurts i improving
in into is issue issues it its just l last lately left likely lt mainly me mild min minor mins
minute minutes moderate monday month months morning mostly my nec night normal nos now o of ok okay
old on once one only onset or other others otherwise over p pain painful pains past patient patients
per possible possibly presenting presents problem problems pt query quite r really recent recently
referable related reports resolved right rt s said same saturday says seems settled several she
since site six slight slightly so some somewhat sore soreness stable started states still sunday sx
symptom symptoms than that the their then there these they think thinks this those three thursday
time times to today tonight tuesday twice two under unspecified until usual was we wednesday week
weekend weeks were when which while who will with wk wks would x year years yesterday yo you your
"""

BODY = """
abd abdo abdomen abdominal achilles acl anal ankle ankles anus arm armpit arms axilla back belly
biceps big biliary bladder body bone bones bowel bowels breast breasts buttock buttocks calf
cardiovascular cavity cervical cheek chest chin circulatory clavicle coccyx collarbone column
connective cornea corneal dental digestive digit disc ear eardrum ears elbow elbows endocrine
epigastric epigastrium esophagus extremities extremity eye eyebrow eyelid eyelids eyes face facial
feet finger fingernail fingers fingertip flank foot forearm forehead gallbladder gastric
gastrointestinal genital genitourinary gingival gland glands great groin gum gums hair hamstring
hand hands head heart heel hip hips index inguinal intestinal intestine jaw joint joints kidney
kidneys knee knees knuckle leg legs ligament limb lip lips little liver lle llq lower lue lumbar
lung luq lymph middle molar mouth muscle muscles muscular musculoskeletal nail nails nasal navel
neck nerve nervous nipple node nodes nose ocular oral orbital organs palm pelvic penile penis
perianal perineal periorbital peritoneum periumbilical pinky plantar prostate quadrant rectal rectum
renal reproductive respiratory rib ribs ring rle rlq rue ruq scalp scrotal scrotum shin shoulder
shoulders side sided sinus sinuses skin sole spinal spine stomach subcutaneous suprapubic system
tailbone teeth temple tendon testes testicle testicles testicular thigh throat thumb thyroid tissue
tissues toe toenail toes tongue tonsil tonsils tooth tract trunk tummy umbilical upper urethral
urinary urine uterine vagina vaginal vein veins vulva vulvar wall wisdom wrist wrists
"""

SYMPTOMS = """
abnormal abnormalities abnormality abrasion abrasions abscess absence acne activity acute agitated
agitation allergic allergies allergy amnesia anger anorexia anterior anxiety anxious appearance
appetite athletes backache bad banged bear bearing behavior behavioral behaviour behavioural bite
bites bitten bleed bleeding blister blisters bloated bloating blocked blood bloody blurred blurry
blushing boil boils brittle broke broken bruise bruised bruises bruising bump bumped bumps burn
burning burns chill chills chipped chronic clogged cloudy coccygeal cold color colour congested
congestion constant constipated constipation contractures contusion contusions coryza cough coughing
cp cracked cramp cramping cramps crying cut cuts cyst d dandruff decreased deformities deformity
dehydrated dehydration delusional delusions depressed depression diarrhea diarrhoea difficulty
diffuse diminished diplopia discharge discoloration dislocated dislocation distended distension
distention disturbance disturbances dizziness dizzy double drainage drunk drunken dry dryness dull
dysfunction dysfunctions dysmenorrhea dyspepsia dysphagia dysuria earache eating edema emesis
enlarged episode episodes epistaxis eruption erythematous excessive exhaustion faint fainted
fainting fatigue fears febrile feel feeling feels fever feverish fevers finding flaky flare flashes
flatulence floaters flow fluid flushed fracture fractured fractures frequency frequent fullness
fussy fx gassy general generalised generalized giddy green growth growths ha haematuria haemoptysis
hallucination hallucinations hangover headache headaches headness hearing heartbeat heartburn
hematochezia hematoma hematuria hemoptysis hesitancy hiccup hiccups high hives hoarse hoarseness hot
hyperventilation ili ill illness incontinence increased indigestion infected infection infections
inflamed inflammation ingrown injured injuries injury insomnia intake intermittent involuntary
irregular irregularity irritated irritation itch itchiness itching itchy jammed jaundice lac
laceration lacerations laryngitis lbp leaking lesion lesions light lightheaded lightheadedness
limitation limp limping loose loss low lump lumps malaise mandibular mass memory mole moles mood
movement movements myalgia n nausea nauseated nauseous near nervousness nightmares nocturia
nosebleed nosebleeds numb numbness nv occipital odor oedema oliguria ongoing orthopnea otalgia
pallor palpitation palpitations panic papule paranoia paranoid paresthesia pee peeling persistent
pharynx phlegm phobias pimples pink plugged po poor posterior pressure presyncope productive
pruritus pulled puncture pus pyrexia radiating rash rashes recurrent recurring red redness
restlessness retention ringing rolled rotatory runny scratch scratched scratchy sensation sensations
sensory severe sharp sick sickness sleep sleeping smell smelling sneezing sores sorethroat spasm
spasms splinter spots spotting sprain sprained sputum stiff stiffness sting stool stools strain
strained stress stubbed stuffy stung sunburn swallowing sweating sweats swelling swollen syncope
tender tenderness testis thirst throbbing tickle tightness tinged tingling tinnitus tired tiredness
toothache torn tremor tremors trouble twisted ulcer ulcers unwell up upset urgency urinate urinating
urination urticaria urticarial v vertigo vision visual voice void voiding vomit vomited vomiting
wart warts watering watery wax weak weakness weight well wheeze wheezing wheezy whirling worse
worsening wound wounds yellow
"""

CONDITIONS = """
add adhd af afib alcohol alcoholism amenorrhea anaemia anemia angina appendicitis arthritis ascites
asthma atherosclerosis atrial benign bipolar bradycardia bronchitis bursitis cancer canker carbuncle
cataract cavities cellulitis cervicitis chf cirrhosis colic colitis concussion condition conditions
congenital conjunctivitis copd coronavirus covid crohns cystitis dementia dependence dermatitis
diabetes diabetic disease diseases disorder disorders diverticulitis dvt eczema emphysema epilepsy
etoh externa fibrillation fibroids flu fungal fungus furuncle gallstones gastritis gastroenteritis
gerd glaucoma gout haemorrhoids hay hemorrhoid hemorrhoids hepatitis hernia herpes hiv htn
hyperglycaemia hyperglycemia hypertension impetigo impotence infectious infertility influenza
intoxicated intoxication labor labour leukemia lice malignant media mellitus menopausal menopause
menorrhagia menses menstrual menstruation migraine migraines neoplasm neoplasms neuropathy otitis
pancreatitis parasitic period periods pharyngitis phlebitis piles pinkeye pneumonia postmenopausal
postpartum pregnancy pregnant psoriasis psych psychiatric psychological psychoses psychosis reaction
reflux rheumatic rheumatism scabies schizophrenia sciatica sclerosis shingles sinusitis std sti
stone stones strep streptococcal stye substance tachycardia tendonitis tension thrush tmj
tonsillitis tumor tumour uri urti uti vaginitis varicose venereal viral virus whiplash withdrawal
worms yeast
"""

CIRCUMSTANCES = """
abuse accident acetaminophen admission adult adverse advice animal ant antibiotics antihistamine
appliance application appointment aspirin assault assaulted assessment ball bandage baseball
basketball bath bead bed bee bending biopsy booster box boxes bp breakfast bud bug care carpet cast
cat cath catheter certificate chair change changes check checkup chemotherapy cleaning clearance
clinic coffee coil condom contact contraception cooking copy cotton couch counseling counselling
cream cricket crown ct curb custody dad dancing daughter dentist denture dentures desk detergent
detox detoxification device diagnostic dialysis diet dinner doctor dog door dressing drops drug
drugs dust earring ecg effect effects ekg elevated eval evaluation exam examination exercise
exposure fall falls family father fb fell female filling film foley follow followup food foosh
football foreign form friend game garden gardening glasses glucose golf gp graze grazed grit gym
hammer health hemodialysis history hockey holiday home hospital human husband hx ibuprofen
immunization inhaler injection injections inr insect insertion iron iud ivy jab jogging kerb kettle
kitchen kneeling lab labs lady landed language lens lenses letter level lifted lifting like line
lunch male man match meal meals mechanical med medical medication medications medicine meds mental
midwife mom mosquito mother motor mum mva mvc need needle needlestick needs netball note nurse oak
office ointment op oven painkillers paper paracetamol park partner passing pavement pcp peg pen
pencil perm pharmacist pharmacy physical picc piercing pill plant playing pmh pmhx police post
postoperative practice prescription previous prior procedure radiotherapy ran ray recheck referral
referred refill removal repeat request requesting requests result results review routine rta rtc rug
rugby running rx sand school scissors screening script shaving shoe shoes shop shower shut sidewalk
sitting skating skiing slammed slip slipped soap soccer social sofa something son spider splint
sports stair standing staple staples step stepped steps stick stitches store stove sugar sugars sun
surgery surgical suture sutures table tablet tablets tampon tattoo tea tennis test testing tests
tetanus therapy tick tin toilet toy traffic training transfer trauma travel trip tripped tube
tylenol ultrasound usage use vacation vaccination vaccine vehicle visit volleyball waking walking
wants wasp way wife woman work xray yard yoga
"""

# The rest of the words in the US National Center for Health Statistics' reasons for visit.
CLASSIFICATION = """
abortion access accidental acupuncture adjustment agitans anesthesia anomalies antibody antisocial
appliances arrival artificial assoc associated attention base battered bedwetting biopsies
bioterrorism blank bodily botox bowlegged breaking cardiopulmonary cardiovas catheterization cause
cauterization character child cholesterol circulation classified coated compensation complications
compulsions concerns contraceptive corrective cosmetic cov cross culture cultures cytology data
deficiency degrees determination developmental deviation devices diagnosed diaper direct dis
disability drive drivers dyslexia early economic education educational eeg ejaculation elder
electrocardiogram electroencephalogram elsewhere emotional encounter endoscopies english entry
enuresis environment error esteem examinations except excessively excludes executive exophthalmos
external extracurricular extraneous eyed feeding fibrocystic fidgety findings fluids frigidity
functional functions gain group gynecological half hazy heavy heightened hodgkins hold homosexuality
hormone hostile hyperesthesia hypernasality hypersomnia hyperuricemia hysterical identified identity
illegible immunity immunodeficiency implant inadequate including infant infants inflammatory
infrequent infusion inoculations insemination instrumentation insurance intermenstrual internal
interval involvement irrigation irritations iv jock kinds kneed knock lack large late lavage legal
leukemias license lymphomata mammography marital masturbation material matter metrorrhagia multiple
mutilation mycoses nailbiting nature neglect neuroses nonarticular noncompliance none noninfect
nonviral nutritional obsessions occupational oiliness oligomenorrhea operative organic orgasm oth
outpatient paleness pap parent parkinsons party performed perinatal personal personality
perspiration picking pid pigeon pigmentation planning postcoital posture preconception premarital
premature prematurity premenstrual prenatal preoccupation preoperative presence procedures process
progress prophylactic prosthetic protrusion psychosexual psychotherapy pulling pulsations purulent
radiological radiology rape reason ref refractive refused regurgitation rehabilitation rejection
relat relationship removed required retardation retraction ridges roughness sars scaliness scanty
seborrheic secondhand sense sensitization sex sexual shape sites size sleepiness sleepwalking small
smear smoking sound special specific specified spitting splitting spokesperson spouse stammering
state sterilization stuttering swimmers syndrome target tearing temper temperature temperomandibular
terrorism therapeutic thermography thrombophlebitis thumbsucking toed transgender transplant
treadmill triglycerides turn type types uncertain unconfirmed underweight undescended unpredictable
unusual unwanted vaping vasomotor violence volume whitish windburn workers wrinkles xerography
"""

# What `senses` reads for an earlier illness.
HISTORY = "oldangina oldchf oldembolism oldstroke"

ORDINARY = frozenset(
    (GENERAL + BODY + SYMPTOMS + CONDITIONS + CIRCUMSTANCES + CLASSIFICATION + HISTORY).split()
)
