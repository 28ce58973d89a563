import pytest

from sandbox_guest.supervisor import idle


class Machine:
    """Stands for the loop, the clock and one process that is busy unless it is stopped."""

    def __init__(self):
        self.now = self.used = 0.0
        self.running = True
        self.timers = {}
        self.actions = []

    def after(self, seconds, callback):
        self.timers[callback] = self.now + seconds

    def cancel(self, callback):
        self.timers.pop(callback, None)

    def monotonic(self):
        return self.now

    def descendants_cpu_seconds(self):
        return self.used

    def stop_descendants(self):
        self.running = False

    def continue_descendants(self):
        self.running = True

    def wait(self, seconds):
        for _ in range(seconds * 4):
            self.now += 0.25
            self.used += 0.25 * self.running
            for callback, due in list(self.timers.items()):
                if due <= self.now:
                    del self.timers[callback]
                    callback()


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(idle, "time", machine)
    monkeypatch.setattr(idle, "processes", machine)
    return machine


@pytest.fixture
def allowance(machine):
    allowance = idle.IdleAllowance(machine, None, machine.actions.append)
    allowance.renew(300)
    return allowance


def test_each_cell_renews_the_allowance(machine, allowance):
    machine.wait(290)
    allowance.begin_task()
    assert allowance.end_cell() == ""
    machine.wait(1800)
    assert machine.used == pytest.approx(590, abs=1)
    assert machine.actions == ["paused"]


def test_other_tasks_do_not_renew_it(machine, allowance):
    for _ in range(400):
        machine.wait(1)
        allowance.begin_task()
        allowance.end_other_task()
    machine.wait(1)
    assert not machine.running
    assert machine.actions == ["paused"]


def test_counting_goes_on_after_a_files_reader(machine, allowance):
    machine.wait(10)
    allowance.exempt_reader()
    machine.wait(1800)
    assert machine.used == pytest.approx(311, abs=1)


def test_the_supervisors_own_wake_ups_get_nothing_killed(machine, allowance):
    machine.wait(310)
    for _ in range(5):
        allowance.pause_again()
        machine.running = True
        machine.wait(5)
    assert not machine.running
    assert machine.actions == ["paused"]
