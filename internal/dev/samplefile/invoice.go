package samplefile

import "strings"

// CII is an e-invoice, as ZUGFeRD embeds it.
const CII = `<?xml version="1.0" encoding="UTF-8"?>
<rsm:CrossIndustryInvoice xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100" xmlns="urn:ram">
<rsm:ExchangedDocument><ID>RE-2031-0417</ID><TypeCode>380</TypeCode>
 <IssueDateTime><DateTimeString format="102">20310409</DateTimeString></IssueDateTime>
 <IncludedNote><Content>Lieferung frei Haus</Content></IncludedNote></rsm:ExchangedDocument>
<rsm:SupplyChainTradeTransaction>
 <IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct><Name>Tauwerk</Name></SpecifiedTradeProduct>
  <SpecifiedLineTradeDelivery><BilledQuantity unitCode="MTR">12.125</BilledQuantity></SpecifiedLineTradeDelivery>
  <SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation><LineTotalAmount>970.00</LineTotalAmount>
  </SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement></IncludedSupplyChainTradeLineItem>
 <IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct><Name>Versand</Name></SpecifiedTradeProduct>
  <SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation><LineTotalAmount>30</LineTotalAmount>
  </SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement></IncludedSupplyChainTradeLineItem>
 <ApplicableHeaderTradeAgreement>
  <SellerTradeParty><Name>Seilerei Möwenort GmbH</Name>
   <SpecifiedTaxRegistration><ID schemeID="FC">12/345/67890</ID></SpecifiedTaxRegistration>
   <SpecifiedTaxRegistration><ID schemeID="VA">DE999999995</ID></SpecifiedTaxRegistration></SellerTradeParty>
  <BuyerTradeParty><Name>Werft Nebelhorn KG</Name></BuyerTradeParty></ApplicableHeaderTradeAgreement>
 <ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
  <SpecifiedTradeSettlementPaymentMeans><PayeePartyCreditorFinancialAccount><IBANID>DE89370400440532013000</IBANID>
  </PayeePartyCreditorFinancialAccount></SpecifiedTradeSettlementPaymentMeans>
  <SpecifiedTradeSettlementHeaderMonetarySummation><TaxBasisTotalAmount>1000.00</TaxBasisTotalAmount>
   <TaxTotalAmount currencyID="CHF">180.00</TaxTotalAmount><TaxTotalAmount currencyID="EUR">190.00</TaxTotalAmount>
   <GrandTotalAmount>1190.000</GrandTotalAmount><DuePayableAmount>1190.00</DuePayableAmount>
  </SpecifiedTradeSettlementHeaderMonetarySummation></ApplicableHeaderTradeSettlement>
</rsm:SupplyChainTradeTransaction></rsm:CrossIndustryInvoice>`

// UBL is the invoice of [CII] in the other syntax.
const UBL = `<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2">
<ID>RE-2031-0417</ID><IssueDate>2031-04-09</IssueDate><InvoiceTypeCode>380</InvoiceTypeCode>
<Note>Lieferung frei Haus</Note><DocumentCurrencyCode>EUR</DocumentCurrencyCode>
<AccountingSupplierParty><Party><PartyName><Name>Die Seilerei</Name></PartyName>
 <PartyTaxScheme><CompanyID>12/345/67890</CompanyID><TaxScheme><ID>FC</ID></TaxScheme></PartyTaxScheme>
 <PartyTaxScheme><CompanyID>DE 999999995</CompanyID><TaxScheme><ID>VAT</ID></TaxScheme></PartyTaxScheme>
 <PartyLegalEntity><RegistrationName>Seilerei Möwenort GmbH</RegistrationName></PartyLegalEntity>
</Party></AccountingSupplierParty>
<AccountingCustomerParty><Party><PartyName><Name>Werft Nebelhorn KG</Name></PartyName></Party></AccountingCustomerParty>
<PaymentMeans><PayeeFinancialAccount><ID>DE89 3704 0044 0532 0130 00</ID></PayeeFinancialAccount></PaymentMeans>
<TaxTotal><TaxAmount currencyID="CHF">180</TaxAmount></TaxTotal>
<TaxTotal><TaxAmount currencyID="EUR">190</TaxAmount></TaxTotal>
<LegalMonetaryTotal><TaxExclusiveAmount>1000</TaxExclusiveAmount><TaxInclusiveAmount>1190</TaxInclusiveAmount>
 <PayableAmount>1190.0</PayableAmount></LegalMonetaryTotal>
<InvoiceLine><InvoicedQuantity unitCode="MTR">12.125</InvoicedQuantity><LineExtensionAmount>970</LineExtensionAmount>
 <Item><Name>Tauwerk</Name></Item></InvoiceLine>
<InvoiceLine><LineExtensionAmount>30</LineExtensionAmount><Item><Name>Versand</Name></Item></InvoiceLine></Invoice>`

const printed = `Seilerei Möwenort GmbH

Werft Nebelhorn KG

Rechnungsnummer:	RE-2031-0417
Rechnungsdatum:	09.04.2031
Lieferdatum:	02.04.2031

Artikel	Menge	Betrag
Tauwerk	12,125 m	970,00
Versand		30,00
Summe netto		1.000,00
MwSt. 19 %		190,00
Gesamtbetrag		1.190,00 EUR

IBAN: DE89 3704 0044 0532 0130 00
USt-IdNr.: DE999999995`

// Invoice returns a PDF that prints the invoice of [CII] and embeds it. Edits are
// pairs of an old and a new text, and change what is printed.
func Invoice(edits ...string) PDF {
	lines := strings.Split(strings.NewReplacer(edits...).Replace(printed), "\n")
	return PDF{Pages: []string{Lines(60, 100, lines...)}, AttachmentName: "Factur-X.xml", Attachment: CII}
}
