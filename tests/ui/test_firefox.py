"""The steps that differ most between browsers, in Firefox. Playwright cannot drive a stock one."""

import re
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from harness.service import EXAMPLES, eventually
from tests.ui.steps import rule_pattern

pytestmark = pytest.mark.needs("firefox", "geckodriver")


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        # The page may be drawn again between finding an element and using it.
        self.until = WebDriverWait(driver, 30, 0.05, [WebDriverException]).until

    def find(self, selector):
        return self.until(lambda driver: driver.find_element(By.CSS_SELECTOR, selector))

    def click(self, text):
        path = f"//*[self::a or self::button][normalize-space()='{text}']"
        self.until(lambda driver: driver.find_element(By.XPATH, path).click() or True)

    def tick(self, row):
        boxes = By.CSS_SELECTOR, "tbody input[type=checkbox]"
        self.until(lambda driver: driver.find_elements(*boxes)[row].click() or True)

    def expect_rules(self, rules):
        script = "return [...document.querySelectorAll('main a.rule')].map((a) => a.textContent)"

        def are_shown(driver):
            shown = driver.execute_script(script)
            return len(shown) == len(rules) and all(map(re.match, map(rule_pattern, rules), shown))

        assert rules
        self.until(are_shown)


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    # Firefox then reaches no host by name.
    options.set_preference("network.dns.disabled", True)
    # With a path to the driver, Selenium downloads nothing.
    service = webdriver.FirefoxService(shutil.which("geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1280, 900)
        yield Firefox(driver, tmp_path)


def test_from_a_file_to_a_filter_a_shortlist_a_download_and_the_scatter(service, firefox):
    driver = firefox.driver
    driver.get(service.url)
    firefox.find("input[type=file]").send_keys(str((EXAMPLES / "baskets.csv").resolve()))
    found = firefox.until(lambda _: re.search(r"#/jobs/(\w+)", driver.current_url))
    job = service.wait({"id": found[1]})
    rules = service.rows(job, "rules")
    firefox.expect_rules(rules)

    # The text is typed, and not picked from the list.
    firefox.find("[role=combobox]").send_keys("pasta")
    firefox.click("Filters")
    firefox.click("Apply")
    firefox.expect_rules(service.rows(job, "rules", contains="pasta"))
    driver.back()
    firefox.expect_rules(rules)

    firefox.tick(0)
    firefox.click("Shortlist (1)")
    firefox.expect_rules(rules[:1])
    firefox.click("Rules")
    firefox.expect_rules(rules)
    firefox.tick(1)
    driver.back()
    firefox.expect_rules(rules[:2])

    firefox.click("Download")
    firefox.click("CSV")
    expected = service.download(job, "rules.csv", limit=2)
    saved = firefox.downloads / "baskets-shortlist.csv"
    eventually(lambda: saved.exists() and saved.read_bytes() == expected)

    driver.get(f"{service.url}/#/jobs/{job['id']}/rules?look=scatter")
    dots = By.CSS_SELECTOR, ".scatterlayer .point"
    firefox.until(lambda _: len(driver.find_elements(*dots)) == len(rules))
