import unittest

from shipping.rates import price


class PriceTest(unittest.TestCase):
    def test_whole_kilos(self):
        self.assertEqual(price(2000), 690)

    def test_a_begun_kilo_is_billed_in_full(self):
        self.assertEqual(price(2001), 810)

    def test_an_empty_parcel_is_refused(self):
        with self.assertRaises(ValueError):
            price(0)
