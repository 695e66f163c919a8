import unittest

from reminders import is_overdue


class OverdueTest(unittest.TestCase):
    def test_a_past_date_is_overdue(self):
        self.assertTrue(is_overdue("2020-01-31"))
