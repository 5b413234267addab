package einvoice

import (
	"regexp"
	"slices"
	"strings"
)

// field is a business term with its paths in both syntaxes. Of several paths, separated by "|", the first counts.
type field struct {
	key, label string
	kind       kind
	cii, ubl   string
}

type kind int

const (
	text kind = iota
	code      // an identifier that is printed in groups
	date
	amount
	quantity
)

const (
	transaction = "SupplyChainTradeTransaction/"
	agreement   = transaction + "ApplicableHeaderTradeAgreement/"
	settlement  = transaction + "ApplicableHeaderTradeSettlement/"
	means       = settlement + "SpecifiedTradeSettlementPaymentMeans/"
	sums        = settlement + "SpecifiedTradeSettlementHeaderMonetarySummation/"
)

var headFields = slices.Concat([]field{
	{"number", "Number", text, "ExchangedDocument/ID", "ID"},
	{"type_code", "Type code", text, "ExchangedDocument/TypeCode", "InvoiceTypeCode|CreditNoteTypeCode"},
	{
		"date", "Date", date,
		"ExchangedDocument/IssueDateTime/DateTimeString|ExchangedDocument/IssueDateTime", "IssueDate",
	},
	{"due_date", "Due date", date, settlement + "SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString",
		"DueDate|PaymentMeans/PaymentDueDate"},
	{"buyer_reference", "Buyer's reference", text, agreement + "BuyerReference", "BuyerReference"},
	{"order", "Order", text, agreement + "BuyerOrderReferencedDocument/IssuerAssignedID|" + agreement +
		"BuyerOrderReferencedDocument/ID", "OrderReference/ID"},
},
	party("seller", "Seller", agreement+"SellerTradeParty/", "AccountingSupplierParty/Party/"),
	party("buyer", "Buyer", agreement+"BuyerTradeParty/", "AccountingCustomerParty/Party/"),
	[]field{
		{
			"iban", "IBAN", code,
			means + "PayeePartyCreditorFinancialAccount/IBANID", "PaymentMeans/PayeeFinancialAccount/ID",
		},
		{"bic", "BIC", code, means + "PayeeSpecifiedCreditorFinancialInstitution/BICID",
			"PaymentMeans/PayeeFinancialAccount/FinancialInstitutionBranch/ID"},
		{"currency", "Currency", text, settlement + "InvoiceCurrencyCode", "DocumentCurrencyCode"},
		{
			"net", "Total without VAT", amount,
			sums + "TaxBasisTotalAmount[currency]", "LegalMonetaryTotal/TaxExclusiveAmount",
		},
		{"vat", "VAT", amount, sums + "TaxTotalAmount[currency]", "TaxTotal/TaxAmount[currency]"},
		{
			"total", "Total with VAT", amount,
			sums + "GrandTotalAmount[currency]", "LegalMonetaryTotal/TaxInclusiveAmount",
		},
		{"due", "Amount due", amount, sums + "DuePayableAmount", "LegalMonetaryTotal/PayableAmount"},
	})

func party(key, label, cii, ubl string) []field {
	tax, address := cii+"SpecifiedTaxRegistration/ID", cii+"PostalTradeAddress/"
	return []field{
		{key + ".name", label, text, cii + "Name", ubl + "PartyLegalEntity/RegistrationName|" + ubl + "PartyName/Name"},
		{key + ".street", label + "'s street", text, address + "LineOne", ubl + "PostalAddress/StreetName"},
		{key + ".postcode", label + "'s postcode", text, address + "PostcodeCode", ubl + "PostalAddress/PostalZone"},
		{key + ".city", label + "'s city", text, address + "CityName", ubl + "PostalAddress/CityName"},
		{
			key + ".country", label + "'s country", text,
			address + "CountryID", ubl + "PostalAddress/Country/IdentificationCode",
		},
		{key + ".vat_id", label + "'s VAT id", code, tax + "[VAT]", ubl + "PartyTaxScheme/CompanyID[VAT]"},
		{key + ".tax_number", label + "'s tax number", text, tax + "[!VAT]", ubl + "PartyTaxScheme/CompanyID[!VAT]"},
	}
}

var linePaths = []string{transaction + "IncludedSupplyChainTradeLineItem", "InvoiceLine", "CreditNoteLine"}

const (
	lineTax = "SpecifiedLineTradeSettlement/ApplicableTradeTax/"
	billed  = "SpecifiedLineTradeDelivery/BilledQuantity"
)

var lineFields = []field{
	{"id", "Line", text, "AssociatedDocumentLineDocument/LineID", "ID"},
	{"name", "Item", text, "SpecifiedTradeProduct/Name", "Item/Name"},
	{"quantity", "Quantity", quantity, billed, "InvoicedQuantity|CreditedQuantity"},
	{"unit", "Unit", text, billed + "@unitCode", "InvoicedQuantity@unitCode|CreditedQuantity@unitCode"},
	{
		"price", "Net price", amount,
		"SpecifiedLineTradeAgreement/NetPriceProductTradePrice/ChargeAmount", "Price/PriceAmount",
	},
	{"vat_rate", "VAT rate", quantity, lineTax + "RateApplicablePercent|" + lineTax + "ApplicablePercent",
		"Item/ClassifiedTaxCategory/Percent"},
	{"amount", "Net amount", amount,
		"SpecifiedLineTradeSettlement/SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount",
		"LineExtensionAmount"},
}

const oldSums = "SpecifiedTradeSettlementMonetarySummation"

// oldNames maps the elements of ZUGFeRD 1, each after its parent's new name, to their new names.
var oldNames = map[string]string{
	"CrossIndustryDocument/HeaderExchangedDocument":                        "ExchangedDocument",
	"CrossIndustryDocument/SpecifiedSupplyChainTradeTransaction":           "SupplyChainTradeTransaction",
	transaction + "ApplicableSupplyChainTradeAgreement":                    "ApplicableHeaderTradeAgreement",
	transaction + "ApplicableSupplyChainTradeSettlement":                   "ApplicableHeaderTradeSettlement",
	"IncludedSupplyChainTradeLineItem/SpecifiedSupplyChainTradeAgreement":  "SpecifiedLineTradeAgreement",
	"IncludedSupplyChainTradeLineItem/SpecifiedSupplyChainTradeDelivery":   "SpecifiedLineTradeDelivery",
	"IncludedSupplyChainTradeLineItem/SpecifiedSupplyChainTradeSettlement": "SpecifiedLineTradeSettlement",

	"ApplicableHeaderTradeSettlement/" + oldSums: "SpecifiedTradeSettlementHeaderMonetarySummation",
	"SpecifiedLineTradeSettlement/" + oldSums:    "SpecifiedTradeSettlementLineMonetarySummation",
}

var (
	day     = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)(?:Z|[+-]\d\d:\d\d|T.*)?$`)
	decimal = regexp.MustCompile(`^\+?(-?)0*(\d*)(?:\.(\d*?)0*)?$`)
)

// plain returns a value in a spelling that has one reading.
func (k kind) plain(value string) string {
	parts := decimal.FindStringSubmatch(value)
	switch {
	case k == code:
		return strings.Join(strings.Fields(value), "")
	case k == date:
		return day.ReplaceAllString(value, "$1-$2-$3")
	case k == text || parts == nil:
		return value
	}
	sign, whole, fraction := parts[1], parts[2], parts[3]
	if whole+fraction == "" {
		sign = ""
	}
	if whole == "" {
		whole = "0"
	}
	for len(fraction) == 3 || (k == amount && len(fraction) < 2) { // Germans would read 1.125 as over a thousand.
		fraction += "0"
	}
	return strings.TrimSuffix(sign+whole+"."+fraction, ".")
}
