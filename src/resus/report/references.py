"""The works that reports cite. A report lists those whose name stands in its text."""

from collections.abc import Iterable

# By study, the work that its reports call "the paper".
PAPERS = {"ohca": "Choi et al. 2024", "tbi": "Zhang et al. 2025", "triage": "Kang et al. 2020"}

WORKS = {
    "Bang and Robins 2005": "Bang H, Robins JM. Doubly robust estimation in missing data and "
    "causal inference models. Biometrics 2005;61:962.",
    "Bell and McCaffrey 2002": "Bell RM, McCaffrey DF. Bias reduction in standard errors for "
    "linear regression with multi-stage samples. Survey Methodology 2002;28:169.",
    "Brookhart and Schneeweiss 2007": "Brookhart MA, Schneeweiss S. Preference-based instrumental "
    "variable methods for the estimation of treatment effects: assessing validity and "
    "interpreting results. Int J Biostat 2007;3(1).",
    "Cashin et al. 2025": "Cashin AG, Hansford HJ, Hernán MA, et al. Transparent reporting of "
    "observational studies emulating a target trial: the TARGET statement. JAMA 2025;334:1084.",
    "Choi et al. 2024": "Choi DH, Lim MH, Hong KJ, et al. Individualized decision making in "
    "on-scene resuscitation time for out-of-hospital cardiac arrest using reinforcement learning. "
    "npj Digit Med 2024;7:276. doi:10.1038/s41746-024-01278-3.",
    "Collins et al. 2024": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated "
    "guidance for reporting clinical prediction models that use regression or machine learning "
    "methods. BMJ 2024;385:e078378.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two "
    "or more correlated receiver operating characteristic curves: a nonparametric approach. "
    "Biometrics 1988;44:837.",
    "Jiang and Li 2016": "Jiang N, Li L. Doubly robust off-policy value evaluation for "
    "reinforcement learning. Proc Mach Learn Res 2016;48:652.",
    "Kang et al. 2020": "Kang DY, Cho KJ, Kwon O, et al. Artificial intelligence algorithm to "
    "predict the need for critical care in prehospital emergency medical services. Scand J Trauma "
    "Resusc Emerg Med 2020;28:17.",
    "Kennedy 2019": "Kennedy EH. Nonparametric causal effects based on incremental propensity "
    "score interventions. J Am Stat Assoc 2019;114:645.",
    "Robins 1994": "Robins JM. Correcting for non-compliance in randomized trials using "
    "structural nested mean models. Commun Stat Theory Methods 1994;23:2379.",
    "Robinson 1988": "Robinson PM. Root-N-consistent semiparametric regression. Econometrica "
    "1988;56:931.",
    "Zhang et al. 2025": "Zhang H, Diao M, Zhang S, et al. Optimizing vital signs in patients with "
    "traumatic brain injury: reinforcement learning algorithm development and validation. J Med "
    "Internet Res 2025;27:e63847. doi:10.2196/63847.",
}


def cited_in(texts: Iterable[str]) -> list[str]:
    text = "\n".join(texts)
    return [work for name, work in WORKS.items() if name in text]
