import unittest

from invoices import next_number


class NumberTest(unittest.TestCase):
    def test_it_has_the_year_and_the_count(self):
        self.assertRegex(next_number(41), r"^\d{4}-0042$")
