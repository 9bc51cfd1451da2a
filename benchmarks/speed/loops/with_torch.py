"""Plain PyTorch loops, written with care: tensors in memory, no DataLoader, and fused Adam."""

import copy
import os
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from benchmarks.speed.loops import tasks
from benchmarks.speed.loops.timing import steady

torch.set_num_threads(len(os.sched_getaffinity(0)))
NAME = f"PyTorch {torch.__version__.partition('+')[0]}"
TRIAGE_HIDDEN = (89,) * 5


class Dueling(nn.Module):
    def __init__(self, task):
        super().__init__()
        sizes = pairwise((task.inputs, *task.hidden))
        self.body = nn.Sequential(*(m for n in sizes for m in (nn.Linear(*n), nn.ReLU(True))))
        self.value = nn.Linear(task.hidden[-1] // 2, 1)
        self.advantage = nn.Linear(task.hidden[-1] // 2, task.actions)

    def forward(self, state):
        for_value, for_advantage = self.body(state).chunk(2, dim=1)
        advantage = self.advantage(for_advantage)
        return self.value(for_value) + advantage - advantage.mean(dim=1, keepdim=True)


def wd3qne(steps):
    task, rows = tasks.BRAIN, tasks.decisions(tasks.BRAIN)
    state, action, reward, allowed = (
        torch.from_numpy(rows[name]) for name in ("state", "action", "reward", "allowed")
    )
    expert = torch.from_numpy(tasks.follows_clinicians(rows))
    carry = task.discount * torch.from_numpy(~tasks.ends(rows["patient"]))
    online = Dueling(task)
    target = copy.deepcopy(online)
    adam = torch.optim.Adam(online.parameters(), task.learning_rate, fused=True)

    @torch.no_grad()
    def value(at):
        q, barred = target(state[at]), ~allowed[at]
        best = online(state[at]).masked_fill(barred, -torch.inf).argmax(dim=1)
        plain, double = q.masked_fill(barred, -torch.inf).amax(dim=1), of_action(q, best)
        mixed = torch.lerp(double, plain, torch.sigmoid(plain - double))
        return torch.where(expert[at], of_action(q, action[at]), mixed)

    def train(count):
        for step in range(1, count + 1):
            at = torch.randint(len(action), (task.batch,))
            wanted = reward[at] + carry[at] * value((at + 1).clamp(max=len(action) - 1))
            descend(adam, functional.huber_loss(of_action(online(state[at]), action[at]), wanted))
            if step % task.target_every == 0:
                target.load_state_dict(online.state_dict())
        return count

    return {**steady(train, steps, warm_up=10), "name": NAME}


def classifier(rows, batches, clock):
    """The fastest of those batch sizes. A complaint is looked up, which beats a one-hot input."""
    numbers, complaint, outcome = map(torch.from_numpy, tasks.visits())
    outcome = outcome.long()

    def at_size(batch):
        first = nn.Linear(numbers.shape[1], TRIAGE_HIDDEN[0], bias=False)
        embedding = nn.Embedding(tasks.COMPLAINTS, TRIAGE_HIDDEN[0])
        rest = nn.Sequential()
        for size, following in pairwise((*TRIAGE_HIDDEN, 2)):
            linear = nn.Linear(size, following, bias=following == 2)
            rest.extend([nn.BatchNorm1d(size), nn.ReLU(True), nn.Dropout(0.5), linear])
        adam = torch.optim.Adam(nn.ModuleList([first, embedding, rest]).parameters(), fused=True)

        def train(count):
            steps = -(-count // batch)
            for _ in range(steps):
                at = torch.randint(len(outcome), (batch,))
                logits = rest(first(numbers[at]) + embedding(complaint[at]))
                descend(adam, functional.cross_entropy(logits, outcome[at]))
            return steps * batch

        return {**steady(train, rows, 3 * batch), "name": f"{NAME}, at its best batch ({batch:,})"}

    return max(map(at_size, batches), key=lambda found: found["done"] / found[clock])


def of_action(q, action):
    return q.gather(1, action[:, None])[:, 0]


def descend(optimiser, loss):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
