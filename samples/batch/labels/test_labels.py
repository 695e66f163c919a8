import unittest

from labels import label


class LabelTest(unittest.TestCase):
    def test_the_town_is_in_capitals(self):
        self.assertEqual(label("Depot 4", "Leeds"), "Depot 4\nLEEDS")
